//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// This is BLAKE3's compression for four lanes, with NEON. Each register holds the same word
// of all four. V0 to V15 are the state, and the sixteen words of the message are on the stack.

#define LANES   R0
#define STEP    R1
#define MESSAGE R2
#define ROTATE8 V31

DATA iv<>+0(SB)/4, $0x6a09e667
DATA iv<>+4(SB)/4, $0xbb67ae85
DATA iv<>+8(SB)/4, $0x3c6ef372
DATA iv<>+12(SB)/4, $0xa54ff53a
DATA iv<>+16(SB)/4, $0x510e527f
DATA iv<>+20(SB)/4, $0x9b05688c
DATA iv<>+24(SB)/4, $0x1f83d9ab
DATA iv<>+28(SB)/4, $0x5be0cd19
GLOBL iv<>(SB), RODATA|NOPTR, $32

// These are the byte shuffle that rotates each word right by 8 bits, and then the numbers 0 to 15.
DATA bytes<>+0(SB)/8, $0x0407060500030201
DATA bytes<>+8(SB)/8, $0x0c0f0e0d080b0a09
DATA bytes<>+16(SB)/8, $0x0706050403020100
DATA bytes<>+24(SB)/8, $0x0f0e0d0c0b0a0908
GLOBL bytes<>(SB), RODATA|NOPTR, $32

// TRANSPOSE swaps the rows and columns of 4 × 4 words, by way of V20 to V23.
#define TRANSPOSE(a, b, c, d) \
	VZIP1 b.S4, a.S4, V20.S4     \
	VZIP2 b.S4, a.S4, V21.S4     \
	VZIP1 d.S4, c.S4, V22.S4     \
	VZIP2 d.S4, c.S4, V23.S4     \
	VZIP1 V22.D2, V20.D2, a.D2   \
	VZIP2 V22.D2, V20.D2, b.D2   \
	VZIP1 V23.D2, V21.D2, c.D2   \
	VZIP2 V23.D2, V21.D2, d.D2

// LOAD_ROW takes a lane's next 16 bytes, and clears those whose places, in V30, are not below its length.
// A place less the length is negative for the others, and V28 picks out the sign.
#define LOAD_ROW(block, length, row) \
	VLD1.P 16(block), [row.B16]           \
	VSUB   length.B16, V30.B16, V20.B16   \
	VCMTST V28.B16, V20.B16, V20.B16      \
	VAND   V20.B16, row.B16, row.B16

// LOAD_QUARTER turns the next 16 bytes of each lane into four words of the message.
#define LOAD_QUARTER \
	LOAD_ROW(R4, V24, V16)                                \
	LOAD_ROW(R5, V25, V17)                                \
	LOAD_ROW(R6, V26, V18)                                \
	LOAD_ROW(R7, V27, V19)                                \
	TRANSPOSE(V16, V17, V18, V19)                         \
	VST1.P [V16.S4, V17.S4, V18.S4, V19.S4], 64(R3)       \
	VADD   V29.B16, V30.B16, V30.B16

// RESTART puts a word of the IV in the lanes that V24 marks.
#define RESTART(iv, word) \
	VDUP iv, V20.S4                  \
	VBIT V24.B16, V20.B16, word.B16

// G mixes the words x and y of the message into four words of the state.
#define G(a, b, c, d, x, y) \
	FMOVQ  (16*x)(MESSAGE), F16          \
	FMOVQ  (16*y)(MESSAGE), F17          \
	VADD   V16.S4, a.S4, a.S4            \
	VADD   b.S4, a.S4, a.S4              \
	VEOR   a.B16, d.B16, d.B16           \
	VREV32 d.H8, d.H8                    \
	VADD   d.S4, c.S4, c.S4              \
	VEOR   c.B16, b.B16, V18.B16         \
	VSHL   $20, V18.S4, b.S4             \
	VSRI   $12, V18.S4, b.S4             \
	VADD   V17.S4, a.S4, a.S4            \
	VADD   b.S4, a.S4, a.S4              \
	VEOR   a.B16, d.B16, d.B16           \
	VTBL   ROTATE8.B16, [d.B16], d.B16   \
	VADD   d.S4, c.S4, c.S4              \
	VEOR   c.B16, b.B16, V19.B16         \
	VSHL   $25, V19.S4, b.S4             \
	VSRI   $7, V19.S4, b.S4

// ROUND mixes the columns, and then the diagonals. It is given the order of the message's words.
#define ROUND(m0, m1, m2, m3, m4, m5, m6, m7, m8, m9, m10, m11, m12, m13, m14, m15) \
	G(V0, V4, V8, V12, m0, m1)     \
	G(V1, V5, V9, V13, m2, m3)     \
	G(V2, V6, V10, V14, m4, m5)    \
	G(V3, V7, V11, V15, m6, m7)    \
	G(V0, V5, V10, V15, m8, m9)    \
	G(V1, V6, V11, V12, m10, m11)  \
	G(V2, V7, V8, V13, m12, m13)   \
	G(V3, V4, V9, V14, m14, m15)

// func compress(l *lanes, s *step)
TEXT ·compress(SB), 0, $272-16
	MOVD l+0(FP), LANES
	MOVD s+8(FP), STEP
	ADD  $16, RSP, MESSAGE

	// Turn four blocks into sixteen words of four lanes.
	LDP   step_blocks(STEP), (R4, R5)
	LDP   (step_blocks+16)(STEP), (R6, R7)
	FMOVQ step_lengths(STEP), F14
	VDUP  V14.B[0], V24.B16
	VDUP  V14.B[4], V25.B16
	VDUP  V14.B[8], V26.B16
	VDUP  V14.B[12], V27.B16
	VMOVI $0x80, V28.B16
	VMOVI $16, V29.B16
	MOVD  $bytes<>(SB), R3
	FMOVQ (R3), F31
	FMOVQ 16(R3), F30
	MOVD  MESSAGE, R3
	LOAD_QUARTER
	LOAD_QUARTER
	LOAD_QUARTER
	LOAD_QUARTER

	// A parent, or a lane at the start of a chunk, chains from the IV. The others chain from their last block.
	ADD    $lanes_chains, LANES, R3
	VLD1.P 64(R3), [V0.S4, V1.S4, V2.S4, V3.S4]
	VLD1   (R3), [V4.S4, V5.S4, V6.S4, V7.S4]
	FMOVQ  step_counters(STEP), F12
	VEOR   V13.B16, V13.B16, V13.B16
	FMOVQ  step_flags(STEP), F15
	MOVD   $(const_chunkStart|const_parent), R3
	VDUP   R3, V24.S4
	VCMTST V15.S4, V24.S4, V24.S4
	MOVD   $iv<>(SB), R3
	VLD1   (R3), [V16.S4, V17.S4]
	RESTART(V16.S[0], V0)
	RESTART(V16.S[1], V1)
	RESTART(V16.S[2], V2)
	RESTART(V16.S[3], V3)
	RESTART(V17.S[0], V4)
	RESTART(V17.S[1], V5)
	RESTART(V17.S[2], V6)
	RESTART(V17.S[3], V7)
	VDUP   V16.S[0], V8.S4
	VDUP   V16.S[1], V9.S4
	VDUP   V16.S[2], V10.S4
	VDUP   V16.S[3], V11.S4

	ROUND(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)
	ROUND(2, 6, 3, 10, 7, 0, 4, 13, 1, 11, 12, 5, 9, 14, 15, 8)
	ROUND(3, 4, 10, 12, 13, 2, 7, 14, 6, 5, 9, 0, 11, 15, 8, 1)
	ROUND(10, 7, 12, 9, 14, 3, 13, 15, 4, 0, 11, 2, 5, 8, 1, 6)
	ROUND(12, 13, 9, 11, 15, 10, 14, 8, 7, 2, 5, 3, 0, 1, 6, 4)
	ROUND(9, 14, 11, 5, 8, 12, 15, 1, 13, 3, 0, 10, 2, 6, 4, 7)
	ROUND(11, 15, 5, 0, 1, 9, 8, 6, 14, 10, 2, 12, 3, 4, 7, 13)

	// Keep the chaining values, and turn their first four words into ids.
	VEOR   V8.B16, V0.B16, V0.B16
	VEOR   V9.B16, V1.B16, V1.B16
	VEOR   V10.B16, V2.B16, V2.B16
	VEOR   V11.B16, V3.B16, V3.B16
	VEOR   V12.B16, V4.B16, V4.B16
	VEOR   V13.B16, V5.B16, V5.B16
	VEOR   V14.B16, V6.B16, V6.B16
	VEOR   V15.B16, V7.B16, V7.B16
	ADD    $lanes_chains, LANES, R3
	VST1.P [V0.S4, V1.S4, V2.S4, V3.S4], 64(R3)
	VST1   [V4.S4, V5.S4, V6.S4, V7.S4], (R3)
	TRANSPOSE(V0, V1, V2, V3)
	ADD    $lanes_ids, LANES, R3
	VST1   [V0.S4, V1.S4, V2.S4, V3.S4], (R3)
	RET
