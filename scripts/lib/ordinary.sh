# shellcheck shell=bash
# Functions that fetch the real projects and MCP servers that `scripts/bench ordinary` measures on. Needs setup.sh.

# fetch_project REGISTRY PACKAGE VERSION FOLDER
# Unpacks the package's archive, and runs none of its code.
fetch_project() {
    local python
    mkdir "$4" && cd "$4/.." || return
    if [ "$1" = npm ]; then
        npm pack --silent "$2@$3" >/dev/null
    else
        python=$(python_with unearth benches/ordinary) &&
            "$python" -m unearth --no-binary --python-version 3.12 --download . "$2==$3" >/dev/null
    fi && tar --extract --file ./*.t*gz --directory "$4" --strip-components 1 --no-same-owner && rm ./*.t*gz
}

# install_server REGISTRY PACKAGE VERSION FOLDER
# Installs the package's programs in FOLDER/bin, and runs no install script.
install_server() {
    if [ "$1" = npm ]; then
        npm install --global --prefix "$4" --ignore-scripts --no-audit --no-fund --loglevel error "$2@$3"
    else
        python3 -m venv "$4" && "$4/bin/pip" install --quiet --no-compile --only-binary :all: "$2==$3"
    fi
}

# link_listed LIST INSTALLER FOLDER
# Makes FOLDER/PACKAGE lead to each package of LIST, whose lines have a split and then INSTALLER's arguments.
link_listed() {
    local registry package version folder
    while read -r -u 3 _ registry package version _; do
        folder=$(cached "ordinary-${package//\//-}" "$2 $package $version" "$2" "$registry" "$package" "$version") || exit
        mkdir -p "$(dirname "$3/$package")"
        ln -sfn "$folder" "$3/$package"
    done 3< <(grep -v '^#' "$1")
}
