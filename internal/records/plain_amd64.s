//go:build !purego

#include "textflag.h"

// QUARTER looks at 16 bytes. It leaves a bit for each LF in a register, and gathers in X3 the
// bytes that are CR, or below 1 as signed numbers.
#define QUARTER(offset, bits) \
	MOVOU    offset(SI), X4 \
	MOVO     X0, X5         \
	MOVO     X1, X6         \
	PCMPGTB  X4, X5         \
	PCMPEQB  X4, X6         \
	PCMPEQB  X2, X4         \
	POR      X5, X3         \
	POR      X6, X3         \
	PMOVMSKB X4, bits

#define EVERY_BYTE(word, register) \
	MOVQ   $word, AX       \
	MOVQ   AX, register    \
	PSHUFL $0, register, register

// func markLineFeeds(marks *uint64, text *byte, blocks int) (plain bool)
TEXT ·markLineFeeds(SB), NOSPLIT, $0-25
	MOVQ marks+0(FP), DI
	MOVQ text+8(FP), SI
	MOVQ blocks+16(FP), R8
	EVERY_BYTE(0x01010101, X0)
	EVERY_BYTE(0x0d0d0d0d, X1)
	EVERY_BYTE(0x0a0a0a0a, X2)
	PXOR X3, X3

block:
	QUARTER(0, AX)
	QUARTER(16, BX)
	QUARTER(32, CX)
	QUARTER(48, DX)
	MOVW     AX, (DI)
	MOVW     BX, 2(DI)
	MOVW     CX, 4(DI)
	MOVW     DX, 6(DI)
	PMOVMSKB X3, AX
	TESTL    AX, AX
	JNZ      unusual
	ADDQ     $64, SI
	ADDQ     $8, DI
	DECQ     R8
	JNZ      block
	MOVB     $1, plain+24(FP)
	RET

unusual:
	MOVB $0, plain+24(FP)
	RET
