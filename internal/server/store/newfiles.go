package store

import (
	"os"
	"path/filepath"
	"slices"
)

// newFiles are files that are being made for a set. They vanish with drop, unless a version
// has come to hold them.
type newFiles struct {
	store *Store
	name  string
	files []*os.File
}

func (n *newFiles) create(extension string, format int) (*sealWriter, error) {
	name := newFileName(n.name, extension)
	w, err := createSealed(n.store.path(name), format)
	if err != nil {
		return nil, err
	}
	n.files = append(n.files, w.file)
	n.store.hold(name)
	return w, nil
}

// complete closes a file that create has returned. It then needs no check until it is touched.
func (n *newFiles) complete(w *sealWriter) (seal, error) {
	written, err := w.close()
	if err == nil {
		n.store.noteSound(written.File, stampOf(w.file.Name()))
	}
	return written, err
}

func (n *newFiles) write(extension string, format int, contents []byte) (seal, error) {
	w, err := n.create(extension, format)
	if err != nil {
		return seal{}, err
	}
	if _, err := w.Write(contents); err != nil {
		return seal{}, err
	}
	return n.complete(w)
}

// drop goes from the last file to the first, so that a mark outlasts the files that it speaks for.
func (n *newFiles) drop() {
	for _, file := range slices.Backward(n.files) {
		_ = file.Close() // It is either closed already or of no use.
		n.store.drop(filepath.Base(file.Name()))
	}
}
