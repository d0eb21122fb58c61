import js from "@eslint/js";
import globals from "globals";

const extensionGlobals = { ...globals.browser, ...globals.serviceworker, ...globals.webextensions };

export default [
  // The legacy corpus is in the Mozilla dialect.
  { ignores: ["target/", "**/*.min.js", "corpus/legacy/"] },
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
    files: ["rewrites/session/**/*.js", "src/trace/tests/session/**/*.js"],
    languageOptions: { globals: { incognify: "readonly", settings: "readonly", uses: "readonly" } },
  },
  {
    files: ["rewrites/session/firefox/private/**/*.js"],
    languageOptions: { sourceType: "module" },
  },
  {
    // These go into add-ons for Firefox 20, which had `for…of` and little else of what came after ES5.
    files: ["rewrites/legacy/*.js"],
    languageOptions: { ecmaVersion: 2015, globals: { Components: "readonly" } },
    rules: {
      "no-restricted-syntax": [
        "error",
        "ArrowFunctionExpression, AssignmentPattern, ClassBody, ObjectPattern, RestElement, SpreadElement, TemplateLiteral",
        "Property[shorthand=true], Property[method=true], Property[computed=true], [generator=true]",
        "VariableDeclaration[kind!='var']",
      ],
      "no-unused-vars": ["error", { varsIgnorePattern: "^incognify" }],
    },
  },
  {
    // Modules for Firefox 68, which export what `EXPORTED_SYMBOLS` names.
    files: ["src/browser/legacy/agent/*.js", "src/browser/firefox/agent/windows.js"],
    languageOptions: {
      ecmaVersion: 2019,
      sourceType: "script",
      globals: Object.fromEntries(["Cc", "ChromeUtils", "Ci", "Components", "Cu"].map((name) => [name, "readonly"])),
    },
    rules: {
      "no-redeclare": ["error", { builtinGlobals: false }],
      "no-unused-vars": ["error", { varsIgnorePattern: "^EXPORTED_SYMBOLS$", caughtErrors: "none" }],
    },
  },
  {
    // Scripts of one page share their top-level names.
    files: ["corpus/**/*.js"],
    rules: { "no-unused-vars": "off" },
  },
];
