// Command avo generates the code that compresses BLAKE3 blocks side by side: eight
// with AVX2, and sixteen with AVX-512. Each register holds the same word of all of them.
package main

import (
	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// From the BLAKE3 specification.
var (
	iv          = [8]uint32{0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19}
	permutation = [16]int{2, 6, 3, 10, 7, 0, 4, 13, 1, 11, 12, 5, 9, 14, 15, 8}
)

const (
	rounds    = 7
	blockSize = 64
	chunkSize = 1024

	chunkStart = 1
	chunkEnd   = 2
	parent     = 4
	root       = 8
)

func main() {
	asm.ConstraintExpr("!purego")
	table := asm.GLOBL("iv", asm.RODATA|asm.NOPTR)
	for i, word := range iv {
		asm.DATA(4*i, operand.U32(word))
	}
	generateAVX2(table)
	generateAVX512(table)
	asm.Generate()
}

// alignedLocal makes room on the stack. A vector that straddles two cache lines loads at half the speed.
func alignedLocal(vectors, size int) operand.Mem {
	aligned := asm.GP64()
	asm.LEAQ(asm.AllocLocal((vectors+1)*size).Offset(size-1), aligned)
	asm.ANDQ(operand.I8(-size), aligned)
	return operand.Mem{Base: aligned}
}

// A state is the sixteen words of a compression.
type state [16]reg.VecVirtual

// An each takes one step in all four of the G functions that can run side by side.
type each func(step func(g int, a, b, c, d reg.VecVirtual))

// compress runs the rounds. Half of G adds one of the message's words; mix emits the first or second half.
func (v *state) compress(mix func(all each, half int, word func(g int) int)) {
	order := [16]int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}
	for round := range rounds {
		asm.Commentf("Round %d", round+1)
		for skew := range 2 { // the columns, and then the diagonals
			all := func(step func(g int, a, b, c, d reg.VecVirtual)) {
				for g := range 4 {
					step(g, v[g], v[4+(g+skew)%4], v[8+(g+2*skew)%4], v[12+(g+3*skew)%4])
				}
			}
			for half := range 2 {
				mix(all, half, func(g int) int { return order[8*skew+2*g+half] })
			}
		}
		before := order
		for i, from := range permutation {
			order[i] = before[from]
		}
	}
}

// transpose swaps the rows and columns of 4 × 4 words, in each 128 bits of the registers.
func transpose(rows [4]reg.VecVirtual, register func() reg.VecVirtual) (columns [4]reg.VecVirtual) {
	var pairs [4]reg.VecVirtual
	for i := range 4 {
		pairs[i] = register()
		columns[i] = register()
	}
	for i := range 2 {
		asm.VPUNPCKLDQ(rows[2*i+1], rows[2*i], pairs[i])
		asm.VPUNPCKHDQ(rows[2*i+1], rows[2*i], pairs[2+i])
	}
	for i := range 2 {
		asm.VPUNPCKLQDQ(pairs[2*i+1], pairs[2*i], columns[2*i])
		asm.VPUNPCKHQDQ(pairs[2*i+1], pairs[2*i], columns[2*i+1])
	}
	return columns
}
