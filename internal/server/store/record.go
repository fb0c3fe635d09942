package store

import (
	"encoding/json"
	"path/filepath"
	"time"

	"github.com/setmeet/setmeet/internal/keys"
)

// A record says what a set is. To swap it is to change the set.
type record struct {
	Info
	// IDs is the file of the prepared set.
	IDs seal `json:"ids"`
	// Segments are the files of the keys, in order.
	Segments []segment `json:"segments"`
}

// Info describes one version of a set.
type Info struct {
	Name string `json:"name"`
	// Tag identifies the version. No two versions have the same.
	Tag string `json:"tag"`
	// Count is the number of distinct keys.
	Count int `json:"count"`
	// KeyRules is the descriptor of the rules that made the keys.
	KeyRules string `json:"key_rules"`
	// KeyColumns are the names of the key's columns, if the set came from a table with a header.
	KeyColumns []string `json:"key_columns,omitempty"`
	// Public lets callers without a token intersect with the set, on a server that admits them.
	Public   bool      `json:"public"`
	Modified time.Time `json:"modified"`
	// KeyBytes is about what the keys take to send. It follows from the segments.
	KeyBytes int64 `json:"-"`
}

// estimateKeyBytes sets KeyBytes. It takes repeated keys to be of average length.
func (r *record) estimateKeyBytes() {
	var size float64
	for _, s := range r.Segments {
		size += float64(s.Size)
	}
	withRepeats := max(countKeys(r.Segments), 1)
	r.KeyBytes = int64(size * float64(r.Count) / float64(withRepeats))
}

// seals returns the files that the record lists. An unreadable record has no file of ids.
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

func readRecord(path, name string) (record, error) {
	text, err := readFile(path)
	if err != nil {
		return record{}, err
	}
	return parseRecord(text, path, name)
}

// parseRecord checks that the text is the record of the named set. The path is only for errors.
func parseRecord(text []byte, path, name string) (record, error) {
	var r record
	if json.Unmarshal(text, &r) != nil || r.Name != name {
		return record{}, damaged(path, "it is not this set's record")
	}
	for _, file := range r.files() {
		if owner, _ := ownerOf(file); owner != name {
			return record{}, damaged(path, "it lists the file %q", file)
		}
	}
	if _, err := keys.Parse(r.KeyRules); err != nil {
		return record{}, &UnreadableError{File: filepath.Base(path), Reason: "is from a newer server: " + err.Error()}
	}
	r.estimateKeyBytes()
	return r, nil
}
