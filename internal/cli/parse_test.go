package cli

import "testing"

func TestBandwidth(t *testing.T) {
	for text, want := range map[string]int64{
		"50Mbit": 50e6, "1.5gbit": 1.5e9, "100 kbit/s": 1e5, "9600bps": 9600, "1Gb/s": 1e9, "10MB/s": 80e6,
		"": 0, "50": 0, "50M": 0, "50MB": 0, "0bit": 0, "-1Mbit": 0, "1.2.3Mbit": 0,
	} {
		var b bandwidth
		if err := b.Set(text); b.bitsPerSecond != want || (err != nil) != (want == 0) {
			t.Errorf("%q = %d, %v; want %d", text, b.bitsPerSecond, err, want)
		}
	}
}

func TestRemoteOperands(t *testing.T) {
	for text, want := range map[string][2]string{
		"nas:ids":           {"nas", "ids"},
		"me@nas:/a:b/c":     {"me@nas", "/a:b/c"},
		"me@corp@nas:x@y:z": {"me@corp@nas", "x@y:z"},
		"me@[::1]:ids":      {"me@::1", "ids"},
		"./nas:ids":         {},
		"dir/nas:ids":       {},
		":ids":              {},
	} {
		if o, _ := parseTheirs(text); [2]string{o.host, o.path} != want {
			t.Errorf("%q has host %q and path %q, want %q", text, o.host, o.path, want)
		}
	}
}
