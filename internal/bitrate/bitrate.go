// Package bitrate reads and writes the rates of links, such as 50Mbit.
package bitrate

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
)

// A bare M or MB is refused: it means bits to some people and bytes to others.
var syntax = regexp.MustCompile(`^([0-9.]+) ?((?i)[kmgt]?)(?:(?i:bits?(?:/s)?)|bps|b/s|(B/s|Bps))$`)

var exponents = map[string]string{"k": "e3", "m": "e6", "g": "e9", "t": "e12"}

var errSyntax = errors.New("want a rate such as 50Mbit, 1.5Gbit or 10MB/s")

// Parse returns a rate in bits a second, which is at least 1.
func Parse(text string) (int64, error) {
	parts := syntax.FindStringSubmatch(text)
	if parts == nil {
		return 0, errSyntax
	}
	rate, err := strconv.ParseFloat(parts[1]+exponents[strings.ToLower(parts[2])], 64)
	inBytes := parts[3] != ""
	if inBytes {
		rate *= 8
	}
	if err != nil || rate < 1 {
		return 0, errSyntax
	}
	return int64(min(rate, 1e18)), nil
}

// Format spells a rate in the largest unit, up to Gbit, of which it has at least one.
func Format(bitsPerSecond int64) string {
	rate := float64(bitsPerSecond)
	size, unit := 1.0, "bit"
	for _, larger := range []string{"kbit", "Mbit", "Gbit"} {
		if rate >= 1000*size {
			size *= 1000
			unit = larger
		}
	}
	return strconv.FormatFloat(rate/size, 'f', -1, 64) + unit
}
