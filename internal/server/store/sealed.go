package store

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Every stored file is sealed: a header, its contents, the CRC-32C of each block
// of the contents, and the contents' length. docs/storage.md gives the format.
const (
	magic      = "setmeet data"
	version    = 1
	headerSize = len(magic) + 4
	footerSize = 8
	blockSize  = 256 << 10
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// An UnreadableError is a stored file that is damaged, or of a later format.
type UnreadableError struct{ File, Reason string }

func (e *UnreadableError) Error() string { return "its file " + e.File + " " + e.Reason }

func damaged(path, format string, args ...any) error {
	return &UnreadableError{filepath.Base(path), "is damaged: " + fmt.Sprintf(format, args...)}
}

// A seal names a file and pins its contents, so that no other can stand in for it.
type seal struct {
	File string `json:"file"`
	Size int64  `json:"size"`
	Sum  uint32 `json:"sum"` // of the blocks' checksums

	origin *origin // once a cluster has it
}

type sealWriter struct {
	file *os.File
	out  *bufio.Writer
	size int64
	sum  uint32 // of the block under way
	sums []byte
}

func createSealed(path string) (*sealWriter, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	w := &sealWriter{file: file, out: bufio.NewWriterSize(file, 4096)}
	_, err = w.out.Write(binary.LittleEndian.AppendUint32([]byte(magic), version))
	return w, err
}

func (w *sealWriter) Write(data []byte) (int, error) {
	for rest := data; len(rest) > 0; {
		n := min(len(rest), blockSize-int(w.size%blockSize))
		w.sum, w.size, rest = crc32.Update(w.sum, castagnoli, rest[:n]), w.size+int64(n), rest[n:]
		if w.size%blockSize == 0 {
			w.endBlock()
		}
	}
	return w.out.Write(data)
}

func (w *sealWriter) endBlock() { w.sums, w.sum = binary.LittleEndian.AppendUint32(w.sums, w.sum), 0 }

// close returns once the file's bytes are on the disk.
func (w *sealWriter) close() (seal, error) {
	if w.size%blockSize != 0 {
		w.endBlock()
	}
	_, _ = w.out.Write(binary.LittleEndian.AppendUint64(w.sums, uint64(w.size))) // Flush repeats any error
	err := w.out.Flush()
	if err == nil {
		err = w.file.Sync()
	}
	return seal{File: filepath.Base(w.file.Name()), Size: w.size, Sum: crc32.Checksum(w.sums, castagnoli)}, errors.Join(err, w.file.Close())
}

// A sealed is a stored file open for reading. It hands out no byte unchecked.
type sealed struct {
	file *os.File
	size int64
	sums []byte

	next         int64 // block
	block, ready []byte
}

// openSealed checks all but the blocks, and the seal if there is one.
func openSealed(path string, want *seal) (*sealed, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, &UnreadableError{filepath.Base(path), "is missing"}
	}
	if err != nil {
		return nil, err
	}
	s := &sealed{file: file}
	if err = s.readEnds(); err == nil && want != nil && (s.size != want.Size || crc32.Checksum(s.sums, castagnoli) != want.Sum) {
		err = damaged(path, "its checksums are not those that were stored")
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return s, nil
}

func (s *sealed) readEnds() error {
	path := s.file.Name()
	length, err := s.file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	var header [headerSize]byte
	var footer [footerSize]byte
	if err := s.readAt(header[:], 0); err != nil {
		return err
	}
	switch found := binary.LittleEndian.Uint32(header[len(magic):]); {
	case string(header[:len(magic)]) != magic || found == 0:
		return damaged(path, "it does not begin as setmeet's files do")
	case found > version:
		return &UnreadableError{filepath.Base(path), fmt.Sprintf("has format %d, newer than this server's %d: update setmeet", found, version)}
	}
	if err := s.readAt(footer[:], length-footerSize); err != nil {
		return err
	}
	s.size = int64(binary.LittleEndian.Uint64(footer[:]))
	if s.size < 0 || s.size > length || int64(headerSize)+s.size+4*s.blocks()+footerSize != length {
		return damaged(path, "it is not as long as it says")
	}
	s.sums = make([]byte, 4*s.blocks())
	return s.readAt(s.sums, int64(headerSize)+s.size)
}

func (s *sealed) readAt(data []byte, offset int64) error {
	_, err := s.file.ReadAt(data, offset)
	if errors.Is(err, io.EOF) {
		return damaged(s.file.Name(), "it is cut short")
	}
	return err
}

func (s *sealed) blocks() int64 { return (s.size + blockSize - 1) / blockSize }

// Read reads the contents in order.
func (s *sealed) Read(p []byte) (int, error) {
	if len(s.ready) == 0 {
		if s.next == s.blocks() {
			return 0, io.EOF
		}
		if s.block == nil {
			s.block = make([]byte, min(s.size, blockSize))
		}
		block := s.block[:min(s.size-s.next*blockSize, blockSize)]
		if err := s.readAt(block, int64(headerSize)+s.next*blockSize); err != nil {
			return 0, err
		}
		if crc32.Checksum(block, castagnoli) != binary.LittleEndian.Uint32(s.sums[4*s.next:]) {
			return 0, damaged(s.file.Name(), "block %d fails its checksum", s.next)
		}
		s.ready, s.next = block, s.next+1
	}
	n := copy(p, s.ready)
	s.ready = s.ready[n:]
	return n, nil
}

func (s *sealed) close() { _ = s.file.Close() } // only read
