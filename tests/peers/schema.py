"""Prints, for each TOML file, where it breaks the JSON Schema that is read from stdin."""

import json
import sys
import tomllib
from pathlib import Path

from jsonschema import Draft7Validator

schema = json.load(sys.stdin)
Draft7Validator.check_schema(schema)
for name in sys.argv[1:]:
    errors = Draft7Validator(schema).iter_errors(tomllib.loads(Path(name).read_text()))
    print(json.dumps([error.json_path for error in errors]))
