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
	headerSize = len(magic) + 4
	footerSize = 8
	blockSize  = 256 << 10
)

// These are the formats. Only a set's record that lists layers has the second.
const (
	firstFormat   = 1
	layeredFormat = 2
	formatVersion = layeredFormat
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// An UnreadableError is a stored file that is damaged, or of a later format.
type UnreadableError struct {
	// File is the file's name without its directory, so that a client may be told.
	File string
	// Reason completes a sentence about the file, such as "is missing".
	Reason string
}

func (e *UnreadableError) Error() string { return "its file " + e.File + " " + e.Reason }

func damaged(path, format string, args ...any) error {
	return &UnreadableError{File: filepath.Base(path), Reason: "is damaged: " + fmt.Sprintf(format, args...)}
}

// A seal names a file and pins its contents, so that no other can stand in for it.
type seal struct {
	File string `json:"file"`
	// Size is the length of the contents.
	Size int64 `json:"size"`
	// Sum is the checksum of the blocks' checksums.
	Sum uint32 `json:"sum"`

	// origin is set once a cluster has the file.
	origin *origin
}

// A sealWriter writes the contents of a new sealed file.
type sealWriter struct {
	file *os.File
	out  *bufio.Writer
	size int64
	// blockSum is the checksum of the block under way, and sums has those of the blocks before it.
	blockSum uint32
	sums     []byte
}

func createSealed(path string, format int) (*sealWriter, error) {
	file, err := createNew(path)
	if err != nil {
		return nil, err
	}
	w := &sealWriter{file: file, out: bufio.NewWriterSize(file, 4096)}
	header := binary.LittleEndian.AppendUint32([]byte(magic), uint32(format))
	_, err = w.out.Write(header)
	return w, err
}

func (w *sealWriter) Write(data []byte) (int, error) {
	for rest := data; len(rest) > 0; {
		n := min(len(rest), blockSize-int(w.size%blockSize))
		w.blockSum = crc32.Update(w.blockSum, castagnoli, rest[:n])
		w.size += int64(n)
		rest = rest[n:]
		if w.size%blockSize == 0 {
			w.endBlock()
		}
	}
	return w.out.Write(data)
}

func (w *sealWriter) endBlock() {
	w.sums = binary.LittleEndian.AppendUint32(w.sums, w.blockSum)
	w.blockSum = 0
}

// close completes the file, and returns once its bytes are on the disk.
func (w *sealWriter) close() (seal, error) {
	if w.size%blockSize != 0 {
		w.endBlock()
	}
	ending := binary.LittleEndian.AppendUint64(w.sums, uint64(w.size))
	_, _ = w.out.Write(ending) // Flush repeats any error.
	err := w.out.Flush()
	if err == nil {
		err = w.file.Sync()
	}
	written := seal{File: filepath.Base(w.file.Name()), Size: w.size, Sum: crc32.Checksum(w.sums, castagnoli)}
	return written, errors.Join(err, w.file.Close())
}

// A sealReader reads the contents of a sealed file. It hands out no byte unchecked.
type sealReader struct {
	file *os.File
	size int64
	sums []byte

	// nextBlock is the number of the first block that has not been read.
	nextBlock int64
	// buffer holds the last block, and ready is the part of it that Read has yet to hand out.
	buffer, ready []byte
}

// openSealed opens a file and checks all of it but the blocks.
func openSealed(path string) (*sealReader, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, &UnreadableError{File: filepath.Base(path), Reason: "is missing"}
	}
	if err != nil {
		return nil, err
	}
	s := &sealReader{file: file}
	if err := s.readEnds(); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return s, nil
}

// openFile opens a file of a set, and checks that it is the one that the seal pins.
func (s *Store) openFile(want seal) (*sealReader, error) {
	file, err := openSealed(s.path(want.File))
	if err != nil {
		return nil, err
	}
	if file.size != want.Size || crc32.Checksum(file.sums, castagnoli) != want.Sum {
		file.close()
		return nil, damaged(want.File, "its checksums are not those that were stored")
	}
	return file, nil
}

// readEnds reads what comes before and after the contents.
func (s *sealReader) readEnds() error {
	path := s.file.Name()
	length, err := s.file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}

	var header [headerSize]byte
	if err := s.readAt(header[:], 0); err != nil {
		return err
	}
	format := binary.LittleEndian.Uint32(header[len(magic):])
	if string(header[:len(magic)]) != magic || format == 0 {
		return damaged(path, "it does not begin as setmeet's files do")
	}
	if format > formatVersion {
		reason := fmt.Sprintf("has format %d, newer than this server's %d: update setmeet", format, formatVersion)
		return &UnreadableError{File: filepath.Base(path), Reason: reason}
	}

	var footer [footerSize]byte
	if err := s.readAt(footer[:], length-footerSize); err != nil {
		return err
	}
	s.size = int64(binary.LittleEndian.Uint64(footer[:]))
	if s.size < 0 || s.size > length || int64(headerSize)+s.size+crc32.Size*s.blocks()+footerSize != length {
		return damaged(path, "it is not as long as it says")
	}
	s.sums = make([]byte, crc32.Size*s.blocks())
	return s.readAt(s.sums, int64(headerSize)+s.size)
}

func (s *sealReader) readAt(data []byte, offset int64) error {
	_, err := s.file.ReadAt(data, offset)
	if errors.Is(err, io.EOF) {
		return damaged(s.file.Name(), "it is cut short")
	}
	return err
}

func (s *sealReader) blocks() int64 { return (s.size + blockSize - 1) / blockSize }

// Read reads the contents in order.
func (s *sealReader) Read(p []byte) (int, error) {
	if len(s.ready) == 0 {
		if err := s.readBlock(); err != nil {
			return 0, err
		}
	}
	n := copy(p, s.ready)
	s.ready = s.ready[n:]
	return n, nil
}

func (s *sealReader) readBlock() error {
	if s.nextBlock == s.blocks() {
		return io.EOF
	}
	if s.buffer == nil {
		s.buffer = make([]byte, min(s.size, blockSize))
	}
	start := s.nextBlock * blockSize
	block := s.buffer[:min(s.size-start, blockSize)]
	if err := s.readAt(block, int64(headerSize)+start); err != nil {
		return err
	}
	want := binary.LittleEndian.Uint32(s.sums[crc32.Size*s.nextBlock:])
	if crc32.Checksum(block, castagnoli) != want {
		return damaged(s.file.Name(), "block %d fails its checksum", s.nextBlock)
	}
	s.ready = block
	s.nextBlock++
	return nil
}

// close ignores a failure, because the file was only read.
func (s *sealReader) close() { _ = s.file.Close() }
