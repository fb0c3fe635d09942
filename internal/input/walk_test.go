package input

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

// irregular reports an entry as Go on Windows reports a cloud placeholder or a junction.
type irregular struct{ fs.DirEntry }

func (irregular) Type() fs.FileMode { return fs.ModeIrregular }

func TestAnIrregularEntryIsARecord(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "placeholder"), "photo")
	if err := os.Symlink("elsewhere", filepath.Join(dir, "junction")); err != nil {
		t.Skip(err)
	}
	entries, _ := os.ReadDir(dir)
	w := walker{source: &Source{Name: dir}}
	for _, entry := range entries {
		if err := w.visit(file{path: entry.Name()}, irregular{entry}); err != nil {
			t.Fatal(err)
		}
	}
	if len(w.files) != 2 || w.files[0].target != "elsewhere" || w.files[1].target != "" {
		t.Errorf("got %+v", w.files)
	}
}
