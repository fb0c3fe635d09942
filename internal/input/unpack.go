package input

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"

	"github.com/setmeet/setmeet/internal/records"
)

// zstdWindowMax bounds the memory that a file can make its decoder take.
const zstdWindowMax = 512 << 20

// unpack returns the content of a file whose name says that it is compressed.
func unpack(file io.Reader, name string) (content io.Reader, err error) {
	packing := records.Packing(name)
	if packing == "" {
		return file, nil
	}
	packed := bufio.NewReaderSize(file, 64<<10)
	// To some decoders no bytes are no data, but they are what a failed export leaves.
	if _, err := packed.Peek(1); err != nil {
		return nil, unpackError(err)
	}
	switch packing {
	case ".gz":
		content, err = gzip.NewReader(packed)
	case ".zst":
		// With one goroutine, the decoder needs no Close.
		content, err = zstd.NewReader(packed, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(zstdWindowMax))
	case ".bz2":
		content = bzip2.NewReader(packed)
	case ".xz":
		content, err = openXZ(packed)
	}
	if err != nil {
		return nil, unpackError(err)
	}
	return unpacking{content}, nil
}

// An unpacking reader explains its decoder's errors.
type unpacking struct{ io.Reader }

func (u unpacking) Read(p []byte) (int, error) {
	n, err := u.Reader.Read(p)
	switch {
	case err == nil || err == io.EOF:
		return n, err
	case errors.Is(err, gzip.ErrHeader): // The first header has been read already.
		return n, errors.New("it has trailing bytes after its gzip data; if they are only padding, unpack it with gzip -d")
	case errors.Is(err, zstd.ErrWindowSizeExceeded) || errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return n, fmt.Errorf("its zstd window is larger than the limit of %d MiB; unpack it with zstd -d --long=31", zstdWindowMax>>20)
	}
	return n, unpackError(err)
}

func unpackError(err error) error {
	return fmt.Errorf("it is cut short, or not compressed as its name says: %v", err) //nolint:errorlint // An EOF here is no end.
}

// An xzReader fails unless its file ends with a stream's footer. The decoder alone takes
// a file that is cut between two blocks for a whole one.
type xzReader struct {
	content io.Reader
	end     *fileEnd
}

func openXZ(file io.Reader) (io.Reader, error) {
	end := &fileEnd{}
	content, err := xz.NewReader(bufio.NewReaderSize(io.TeeReader(file, end), 64<<10))
	return xzReader{content, end}, err
}

func (r xzReader) Read(p []byte) (int, error) {
	n, err := r.content.Read(p)
	if errors.Is(err, io.EOF) && string(r.end[:]) != "YZ" {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

// A fileEnd keeps the last two bytes written to it, less zeros, which may pad a stream.
type fileEnd [2]byte

func (e *fileEnd) Write(data []byte) (int, error) {
	filled := bytes.TrimRight(data, "\x00")
	for _, b := range filled[max(len(filled)-len(e), 0):] {
		*e = fileEnd{e[1], b}
	}
	return len(data), nil
}
