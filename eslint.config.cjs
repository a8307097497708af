// Lints for all JavaScript. CommonJS, because only `require` finds packages installed outside the checkout.
const js = require("@eslint/js");
const globals = require("globals");

module.exports = [
  { ignores: ["target/"] },
  js.configs.recommended,
  { files: ["**/*.cjs", "**/*.mjs"], languageOptions: { globals: globals.node } },
  { files: ["host/admin/dashboard/**/*.js"], languageOptions: { globals: globals.browser } },
];
