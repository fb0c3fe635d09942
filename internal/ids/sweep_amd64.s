//go:build !purego

#include "go_asm.h"
#include "textflag.h"

#define LIST   SI
#define PLACES DI
#define GAPS   R8
#define FROM   CX  // the index of the id on offer
#define OFFER  R12 // its address
#define END    R9
#define WHICH  R10
#define TO     BX
#define MOVED  R11

// func sweep(list []ID, places []uint32, gap *gaps, group int, which uint) (moved bool)
TEXT ·sweep(SB), NOSPLIT, $0-73
	MOVQ list_base+0(FP), LIST
	MOVQ places_base+24(FP), PLACES
	MOVQ gap+48(FP), GAPS
	MOVQ group+56(FP), AX
	MOVQ which+64(FP), WHICH
	MOVQ gaps_next(GAPS)(AX*8), FROM
	MOVQ gaps_end(GAPS)(AX*8), END
	XORL MOVED, MOVED
	MOVQ FROM, OFFER
	SHLQ $4, OFFER
	ADDQ LIST, OFFER
	JMP  check

offer:
	// Take the next index in the id's own gap, if that has room.
	MOVBLZX (OFFER)(WHICH*1), AX
	MOVQ    gaps_next(GAPS)(AX*8), TO
	CMPQ    TO, gaps_end(GAPS)(AX*8)
	JGE     next
	LEAQ    1(TO), DX
	MOVQ    DX, gaps_next(GAPS)(AX*8)
	MOVL    $1, MOVED

	// Swap the ids.
	LEAQ       (TO)(TO*1), DX
	MOVOU      (OFFER), X0
	MOVOU      (LIST)(DX*8), X1
	MOVOU      X0, (LIST)(DX*8)
	MOVOU      X1, (OFFER)
	PREFETCHT0 128(LIST)(DX*8)

	// Swap the places, if there are any.
	TESTQ      PLACES, PLACES
	JZ         next
	MOVL       (PLACES)(FROM*4), AX
	MOVL       (PLACES)(TO*4), DX
	MOVL       AX, (PLACES)(TO*4)
	MOVL       DX, (PLACES)(FROM*4)
	PREFETCHT0 64(PLACES)(TO*4)

next:
	INCQ FROM
	ADDQ $16, OFFER

check:
	CMPQ FROM, END
	JLT  offer
	MOVB MOVED, moved+72(FP)
	RET
