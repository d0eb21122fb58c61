import js from "@eslint/js";
import globals from "globals";

const extensionGlobals = { ...globals.browser, ...globals.serviceworker, ...globals.webextensions };

export default [
  { ignores: ["target/", "**/*.min.js"] },
  js.configs.recommended,
  {
    files: ["**/*.js"],
    languageOptions: { globals: extensionGlobals },
  },
  {
    // Injected code is read by store reviewers, and runs under the strictest content security policy.
    files: ["rewrites/**/*.js"],
    languageOptions: { sourceType: "script" },
    rules: {
      eqeqeq: ["error", "smart"],
      "no-eval": "error",
      "no-implied-eval": "error",
      "no-new-func": "error",
      "prefer-const": "error",
    },
  },
  {
    files: ["rewrites/session/**/*.js", "src/repair/session/**/*.js"],
    languageOptions: { globals: { incognify: "readonly", incognifySettings: "readonly" } },
  },
  {
    files: ["rewrites/session/firefox/private/**/*.js"],
    languageOptions: { sourceType: "module" },
  },
  {
    // Scripts of one page share their top-level names.
    files: ["corpus/**/*.js"],
    rules: { "no-unused-vars": "off" },
  },
];
