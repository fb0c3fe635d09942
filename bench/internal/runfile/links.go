package runfile

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/setmeet/setmeet/internal/bitrate"
)

// These bound the links of a request. On a slower link, a connection would time out
// before its session began.
const (
	roundTripMax = 10 * time.Second
	rateMin      = 8_000
	rateMax      = 1_000_000_000_000
	linksMax     = 16
)

// ParseLinks returns the links that a request gives, each once, with the fastest first.
func ParseLinks(texts []string) ([]Link, error) {
	if len(texts) > linksMax {
		return nil, fmt.Errorf("a run may have %d links", linksMax)
	}
	var links []Link
	for _, text := range texts {
		link, err := parseLink(text)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(links, link) {
			links = append(links, link)
		}
	}
	slices.SortStableFunc(links, func(a, b Link) int {
		if !a.Shaped() || !b.Shaped() {
			return cmp.Compare(a.BitsPerSecond, b.BitsPerSecond)
		}
		return cmp.Or(cmp.Compare(a.RoundTripMs, b.RoundTripMs), cmp.Compare(b.BitsPerSecond, a.BitsPerSecond))
	})
	return links, nil
}

// parseLink reads a name or ROUNDTRIP,RATE. The latter is named in one spelling, so
// that two runs have the link in common however it was typed.
func parseLink(text string) (Link, error) {
	roundTripText, rateText, hasFigures := strings.Cut(text, ",")
	if !hasFigures {
		links, err := Pick("link", []string{text}, Links, func(l Link) string { return l.Name })
		if err != nil {
			return Link{}, fmt.Errorf("%w, and any ROUNDTRIP,RATE such as 20ms,100Mbit", err)
		}
		return links[0], nil
	}
	roundTrip, err := time.ParseDuration(strings.TrimSpace(roundTripText))
	if err != nil || roundTrip < 0 || roundTrip > roundTripMax {
		return Link{}, fmt.Errorf("the link %.50q must begin with a round trip of up to %v, with its unit, as in 20ms,100Mbit", text, roundTripMax)
	}
	rate, err := bitrate.Parse(strings.TrimSpace(rateText))
	if err != nil || rate < rateMin || rate > rateMax {
		return Link{}, fmt.Errorf("the link %.50q must end with a rate from %s to %s, with its unit, as in 20ms,100Mbit",
			text, bitrate.Format(rateMin), bitrate.Format(rateMax))
	}
	ms := float64(roundTrip) / float64(time.Millisecond)
	name := strconv.FormatFloat(ms, 'f', -1, 64) + "ms," + bitrate.Format(rate)
	return Link{Name: name, RoundTripMs: ms, BitsPerSecond: float64(rate)}, nil
}
