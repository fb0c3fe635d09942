package store

import (
	"encoding/json"
	"path/filepath"
	"slices"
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

	// Layers are the changes since those two, which are the base, were written. The oldest is first.
	Layers []layer `json:"layers,omitempty"`
	// BaseCount is the number of ids in the base, if there are layers.
	BaseCount int `json:"base_count,omitempty"`
}

func (r *record) isSettled() bool { return len(r.Layers) == 0 }

// format returns the oldest format that can express the record. A server that knows no
// layers must refuse a record that has some, and can go on using all others.
func (r *record) format() int {
	if r.isSettled() {
		return firstFormat
	}
	return layeredFormat
}

func (r *record) baseCount() int {
	if r.isSettled() {
		return r.Count
	}
	return r.BaseCount
}

// with returns the record with one more layer, each of whose keys really changes the set.
func (r record) with(top layer) record {
	r.BaseCount = r.baseCount()
	r.Count += int(countKeys(top.Added) - countKeys(top.Removed))
	r.Layers = append(slices.Clip(r.Layers), top)
	return r
}

// baseAndLayers returns the layers after one that adds the base's keys.
func (r *record) baseAndLayers() []layer { return append([]layer{{Added: r.Segments}}, r.Layers...) }

// clone returns a copy of the record that shares no seal with it.
func (r record) clone() record {
	r.Segments = slices.Clone(r.Segments)
	r.Layers = slices.Clone(r.Layers)
	for i, l := range r.Layers {
		r.Layers[i] = layer{Name: l.Name, Removed: slices.Clone(l.Removed), Added: slices.Clone(l.Added)}
	}
	return r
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
	Public bool `json:"public"`
	// ShareKeys lets whoever may intersect with the set also get its keys.
	ShareKeys bool      `json:"share_keys,omitempty"`
	Modified  time.Time `json:"modified"`
	// KeyBytes is about what the keys take to send. It follows from the segments.
	KeyBytes int64 `json:"-"`
}

// estimateKeyBytes sets KeyBytes. It takes keys that repeat or have been removed to be of average length.
func (r *record) estimateKeyBytes() {
	var size, stored int64
	for _, l := range r.baseAndLayers() {
		for _, s := range l.Added {
			size += s.Size
			stored += s.Keys
		}
	}
	r.KeyBytes = int64(float64(size) * float64(r.Count) / float64(max(stored, 1)))
}

// seals returns the files that the record lists. An unreadable record has no file of ids.
func (r *record) seals() (all []*seal) {
	if r.IDs.File != "" {
		all = append(all, &r.IDs)
	}
	for _, l := range r.baseAndLayers() {
		for i := range l.Removed {
			all = append(all, &l.Removed[i].seal)
		}
		for i := range l.Added {
			all = append(all, &l.Added[i].seal)
		}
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
	if json.Unmarshal(text, &r) != nil || r.Name != name || r.IDs.File == "" {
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
