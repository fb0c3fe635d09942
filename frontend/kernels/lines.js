// The kernel that internal/records/plain.go describes, in WebAssembly's text format.

/** @param {number} byte */
const equals = (byte) => `(i8x16.eq (local.get $bytes) (i8x16.splat (i32.const ${byte})))`;

/**
 * Takes 16 of a block's bytes. Each that is not plain sets a top bit in $odd.
 * @param {number} quarter
 */
const markQuarter = (quarter) => `
  (local.set $bytes (v128.load offset=${16 * quarter} (local.get $text)))
  (local.set $odd (v128.or (v128.or (local.get $odd) (local.get $bytes)) (v128.or ${equals(0)} ${equals(0x0d)})))
  (i32.store16 offset=${2 * quarter} (local.get $marks) (i8x16.bitmask ${equals(0x0a)}))`;

export const markLineFeeds = `
(func (export "markLineFeeds") (param $marks i32) (param $text i32) (param $blocks i32) (result i32)
  (local $bytes v128) (local $odd v128)
  (loop $next
    ${[0, 1, 2, 3].map(markQuarter).join("")}
    (if (i8x16.bitmask (local.get $odd)) (then (return (i32.const 0))))
    (local.set $marks (i32.add (local.get $marks) (i32.const 8)))
    (local.set $text (i32.add (local.get $text) (i32.const 64)))
    (br_if $next (local.tee $blocks (i32.sub (local.get $blocks) (i32.const 1)))))
  (i32.const 1))`;
