// The part of pattern.rs that runs inside QuickJS.
// Rust cannot hold half a surrogate pair, so halves cross the border as private-use stand-ins.
(() => {
    const STAND_INS = 0x10f800 - 0xd800;
    const compiled = new Map();

    /** @param {string} text @returns {string} */
    const inward = text => text.replace(/[\u{10f800}-\u{10ffff}]/gu, c => String.fromCharCode(Number(c.codePointAt(0)) - STAND_INS));

    /** @param {string | undefined} text @returns {string | undefined} */
    const outward = text => (text === undefined || text.isWellFormed()
        ? text
        : text.replace(/[\ud800-\udfff]/gu, c => String.fromCodePoint(c.charCodeAt(0) + STAND_INS)));

    /**
     * Each match as its index, its groups and its named groups.
     * @param {string} source @param {string} flags @param {string} text @param {boolean} hasStandIns
     * @returns {[number, (string | undefined)[], (string | undefined)[][]][]}
     */
    return (source, flags, text, hasStandIns) => {
        const key = `${flags}/${source}`;
        if (compiled.size > 10_000) compiled.clear();
        if (!compiled.has(key)) compiled.set(key, new RegExp(inward(source), flags));
        /** @type {RegExp} */
        const pattern = compiled.get(key);
        const subject = hasStandIns ? inward(text) : text;
        /** @type {[number, (string | undefined)[], (string | undefined)[][]][]} */
        const matches = [];
        pattern.lastIndex = 0;
        for (let match; (match = pattern.exec(subject));) {
            const named = Object.entries(match.groups ?? {}).map(([name, value]) => [name, outward(value)]);
            matches.push([match.index, match.map(outward), named]);
            if (!pattern.global) break;
            if (match[0] === '') {
                pattern.lastIndex += pattern.unicode && Number(subject.codePointAt(pattern.lastIndex)) > 0xffff ? 2 : 1;
            }
        }
        return matches;
    };
})();
