'use strict';

const js = require('@eslint/js');
const globals = require('globals');

// `record` has no extension, so ESLint checks it only when a pattern names it.
const node = ['tests/conformance/record', '**/*.cjs'];

module.exports = [
    { ...js.configs.recommended, files: [...node, 'src/**/*.js'] },
    { files: node, languageOptions: { sourceType: 'commonjs', globals: globals.node } },
    {
        // These functions run inside SillyTavern's page.
        files: ['tests/conformance/recorder/drive.cjs'],
        languageOptions: {
            globals: { ...globals.browser, $: 'readonly', toastr: 'readonly', recorder: 'readonly', reportFailure: 'readonly' },
        },
    },
];
