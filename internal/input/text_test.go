package input

import (
	"bytes"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/ulikunitz/xz"

	"github.com/setmeet/setmeet/internal/records"
)

// printed returns the records of a file as they would be printed, or else its error.
func printed(t *testing.T, name, content, encoding string) string {
	t.Helper()
	source, err := Find(write(t, filepath.Join(t.TempDir(), name), content))
	if err != nil {
		t.Fatal(err)
	}
	defer source.Close()
	loaded, err := loadSource(t, source, records.Options{Encoding: encoding})
	if err != nil {
		return err.Error()
	}
	text, err := again(loaded)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func TestEncodings(t *testing.T) {
	for _, c := range []struct{ encoding, saved, want string }{
		{"", "\xff\xfec\x00\xe9\x00\r\x00\n\x00\x34\xd8\x1e\xdd", "cé\r\n𝄞\n"},
		{"windows-1252", "\xfe\xff\x00\xe9\xff\xfd", "é\ufffd\n"},
		{"windows-1252", "\ufeffé", "é\n"},
		{"latin-1", "\x80\x92", "€’\n"},
		{"gbk", "\x94\x39\xfc\x36", "😀\n"},
		{"utf-16be", "\x00a", "a\n"},

		{"", "\xff\xfea\x00\n\x00\x34\xd8\n\x00", "line 2: it is not UTF-8, or it is damaged"},
		{"", "\xff\xfea\x00\n\x00b", "line 2: it is not UTF-8, or it is damaged"},
		{"utf-8", "\xe9", "line 1: it has bytes that cannot be decoded as utf-8"},
		{"windows-1252", strings.Repeat("\xe9\n", 99_999) + "\x81", "line 100000: it has bytes"},
		{"shift_jis", "\xf0\x40\n", "line 1: it has bytes"},
		{"euc-kr", "a\n\xb0", "line 2: it has bytes"},
		{"ebcdic", "a", `the encoding "ebcdic" is unknown`},
	} {
		if got := printed(t, "f", c.saved, c.encoding); got != c.want && !strings.Contains(got, "f: "+c.want) {
			t.Errorf("%.40q in %s: got %.200q, want %q", c.saved, c.encoding, got, c.want)
		}
	}
}

func TestPackings(t *testing.T) {
	pack := func(open func(io.Writer) io.WriteCloser) string {
		var packed bytes.Buffer
		w := open(&packed)
		_, _ = io.WriteString(w, "a\n")
		w.Close()
		return packed.String()
	}
	gzipped := pack(func(to io.Writer) io.WriteCloser { return gzip.NewWriter(to) })
	xzipped := pack(func(to io.Writer) io.WriteCloser {
		w, _ := xz.NewWriter(to)
		return w
	})
	cases := [][3]string{
		{"f.gz", gzipped + gzipped, "a\na\n"},
		{"f.XZ", xzipped + xzipped, "a\na\n"},
		{"f.gz", gzipped + strings.Repeat("\x00", 512), "it has trailing bytes"},
		{"f.bz2", "", "it is cut short"},
		{"f.zst", "\x28\xb5\x2f\xfd\x00\xa8\x11\x00\x00a\n", "its zstd window is larger than the limit"},
		{"f", xzipped, "this is not text, but compressed with xz"},
		{"f.tar.gz", gzipped, "it is named as a tar archive"},
	}
	whole := map[string]string{"f.gz": gzipped, "f.xz": xzipped}
	bzip2 := exec.Command("bzip2")
	bzip2.Stdin = strings.NewReader("a\n")
	if packed, err := bzip2.Output(); err == nil {
		whole["f.bz2"] = string(packed)
		cases = append(cases, [3]string{"f.bz2", string(packed) + string(packed), "a\na\n"})
	}
	for name, packed := range whole {
		for size := range len(packed) {
			cases = append(cases, [3]string{name, packed[:size], "it is cut short"})
		}
	}
	for _, c := range cases {
		if got := printed(t, c[0], c[1], ""); got != c[2] && !strings.Contains(got, c[0]+": "+c[2]) {
			t.Errorf("%s of %d bytes: got %q, want %q", c[0], len(c[1]), got, c[2])
		}
	}
}
