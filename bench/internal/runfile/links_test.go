package runfile

import (
	"slices"
	"strings"
	"testing"
)

func TestLinksHaveOneSpellingAndOrder(t *testing.T) {
	got, err := ParseLinks([]string{"mobile", "0.02s, 12.5MB/s", "20ms,1500Mbit", "20ms,100Mbit", "0,9600bps", "loopback", "250us,1Tbit"})
	want := []Link{
		Loopback,
		{Name: "0ms,9.6kbit", BitsPerSecond: 9600},
		{Name: "0.25ms,1000Gbit", RoundTripMs: 0.25, BitsPerSecond: 1e12},
		{Name: "20ms,1.5Gbit", RoundTripMs: 20, BitsPerSecond: 1.5e9},
		{Name: "20ms,100Mbit", RoundTripMs: 20, BitsPerSecond: 100e6},
		Links[3],
	}
	if err != nil || !slices.Equal(got, want) {
		t.Fatalf("got %v, %v", got, err)
	}
	for _, link := range got {
		again, err := parseLink(link.Name)
		if err != nil || again != link {
			t.Errorf("the name of %v gives %v, %v", link, again, err)
		}
	}
}

func TestABadLinkIsExplained(t *testing.T) {
	for text, want := range map[string]string{
		"":              "there are loopback, lan, wan, mobile, and any ROUNDTRIP,RATE",
		"20ms":          "any ROUNDTRIP,RATE",
		"real":          "there is no link",
		"20,100Mbit":    "round trip",
		"-1ms,1Mbit":    "round trip",
		"11s,1Mbit":     "round trip of up to 10s",
		"100Mbit,20ms":  "round trip",
		"20ms,100":      "rate",
		"20ms,100M":     "rate",
		"20ms,1kbit":    "from 8kbit to 1000Gbit",
		"20ms,2Tbit":    "rate",
		"20ms,1Mbit,1%": "rate",
	} {
		_, err := ParseLinks([]string{text})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}
