package store

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"time"

	"github.com/setmeet/setmeet/internal/keys"
)

// A record is the one file that says what a set is. Swapping it changes the set.
type record struct {
	Info
	IDs      seal      `json:"ids"`
	Segments []segment `json:"segments"`
}

// Info describes one version of a set.
type Info struct {
	Name     string `json:"name"`
	Tag      string `json:"tag"` // never the same for two versions
	Count    int    `json:"count"`
	KeyRules string `json:"key_rules"`
	// KeyColumns are the names of the key's columns, if the set came from a table with a header.
	KeyColumns []string  `json:"key_columns,omitempty"`
	Public     bool      `json:"public"`
	Modified   time.Time `json:"modified"`
	// KeyBytes is about what the keys take to send. It follows from the segments.
	KeyBytes int64 `json:"-"`
}

// measure takes repeated keys to be of average length.
func (r *record) measure() {
	var size float64
	for _, s := range r.Segments {
		size += float64(s.Size)
	}
	r.KeyBytes = int64(size * float64(r.Count) / float64(max(countKeys(r.Segments), 1)))
}

func (r *record) seals() (all []*seal) {
	if r.IDs.File != "" {
		all = append(all, &r.IDs)
	}
	for i := range r.Segments {
		all = append(all, &r.Segments[i].seal)
	}
	return all
}

func (r *record) files() (names []string) {
	for _, file := range r.seals() {
		names = append(names, file.File)
	}
	return names
}

var nameSyntax = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$`)

// CheckName reports a text that cannot name a set.
func CheckName(name string) error { return checkName(name, "set") }

// CheckLockName reports a text that cannot name a lock.
func CheckLockName(name string) error { return checkName(name, "lock") }

func checkName(name, of string) error {
	if nameSyntax.MatchString(name) {
		return nil
	}
	return fmt.Errorf("%.120q cannot name a %s: use up to 100 letters, digits, '.', '_' and '-', starting with a letter or digit", name, of)
}

// A set's files begin with its name in hex. So a name is never a path, names
// that differ in case stay apart, and a damaged set can still be named.
var fileSyntax = regexp.MustCompile(`^((?:[0-9a-f]{2})+)\.(?:set|[A-Z2-7]{26,}\.(?:ids|keys|new))$`)

func stem(name string) string { return hex.EncodeToString([]byte(name)) }

func recordFile(name string) string { return stem(name) + ".set" }

// ownerOf returns the set that a file belongs to, if it is one of ours.
func ownerOf(file string) (name string, ok bool) {
	parts := fileSyntax.FindStringSubmatch(file)
	if parts == nil {
		return "", false
	}
	decoded, _ := hex.DecodeString(parts[1]) // the syntax is hex
	return string(decoded), CheckName(string(decoded)) == nil
}

func readRecord(path, name string) (record, error) {
	text, err := readFile(path)
	if err != nil {
		return record{}, err
	}
	return parseRecord(text, path, name)
}

func parseRecord(text []byte, path, name string) (r record, err error) {
	if json.Unmarshal(text, &r) != nil || r.Name != name {
		return record{}, damaged(path, "it is not this set's record")
	}
	for _, file := range r.files() {
		if owner, _ := ownerOf(file); owner != name {
			return record{}, damaged(path, "it lists the file %q", file)
		}
	}
	if _, err := keys.Parse(r.KeyRules); err != nil {
		return record{}, &UnreadableError{filepath.Base(path), "is from a newer server: " + err.Error()}
	}
	r.measure()
	return r, nil
}
