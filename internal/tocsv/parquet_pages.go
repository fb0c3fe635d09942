package tocsv

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"slices"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

const oldDictionary = format.PlainDictionary //nolint:staticcheck // Writers still use it.

var errPageSize = errors.New("a page does not hold what its header says")

// A pageChecker makes sure that each page is as large as its header says, and that those sizes
// are within the limits. A few bytes can otherwise have the library allocate many gigabytes.
type pageChecker struct {
	ctx context.Context
	job Job

	held     int64 // the memory for the row group's chunks so far, which are read side by side
	unpacked int64 // the size of all the pages so far

	packed, content []byte
}

func (c *pageChecker) checkChunk(column *parquet.Column, chunk *format.ColumnMetaData, rows int64) error {
	start := chunk.DataPageOffset
	if chunk.DictionaryPageOffset != 0 {
		start = chunk.DictionaryPageOffset
	}
	end := start + chunk.TotalCompressedSize
	if start < 0 || end < start || end > c.job.File.Size() {
		return errors.New("its pages lie outside the file")
	}
	largest := int64(0)
	for rows > 0 {
		var header format.PageHeader
		size, err := readThrift(io.NewSectionReader(c.job.File, start, end-start), &header, c.job.Limits.Memory)
		if err != nil {
			return err
		}
		page := io.NewSectionReader(c.job.File, start+size, int64(header.CompressedPageSize))
		start += size + page.Size()
		if header.CompressedPageSize < 0 || header.UncompressedPageSize < 0 || start > end {
			return errPageSize
		}
		c.unpacked += size + max(page.Size(), int64(header.UncompressedPageSize))
		values, cost, err := c.checkPage(column, &header, page)
		if err != nil {
			return err
		}
		if header.Type == format.DictionaryPage {
			c.held += cost
			continue
		}
		largest = max(largest, cost)
		rows -= values
	}
	if rows < 0 {
		return errors.New("it has more values than there are rows")
	}
	c.held += largest
	return nil
}

// checkPage returns how many values a page has, and about how much memory they take.
func (c *pageChecker) checkPage(column *parquet.Column, header *format.PageHeader, page *io.SectionReader) (values, cost int64, err error) {
	values, encoding := valuesOf(header)
	if values < 0 {
		return 0, 0, errPageSize
	}
	valueSize := int64(8)
	if column.Type().Kind() == parquet.FixedLenByteArray {
		valueSize = max(valueSize, int64(column.Type().Length()))
	}
	// The page is unpacked here and again by the library, which also holds its values.
	cost = page.Size() + 2*int64(header.UncompressedPageSize) + values*valueSize
	err = c.afford(cost)
	if err != nil {
		return 0, 0, err
	}
	levels, data, err := c.unpack(column, header, page)
	if err != nil {
		return 0, 0, err
	}
	err = checkRuns(levels, bits.Len(uint(column.MaxDefinitionLevel())), values)
	if err != nil {
		return 0, 0, err
	}
	repeated, err := checkValues(encoding, data, values)
	if err != nil {
		return 0, 0, err
	}
	return values, cost + repeated, c.afford(cost + repeated)
}

func (c *pageChecker) afford(cost int64) error {
	switch {
	case c.held+cost > c.job.Limits.Memory:
		return errMemory(c.job.Limits.Memory)
	case c.unpacked > c.job.textMax():
		return errExpands(c.job.textMax())
	}
	return context.Cause(c.ctx)
}

// valuesOf returns a negative count for a page of an unknown kind.
func valuesOf(header *format.PageHeader) (int64, format.Encoding) {
	switch {
	case header.Type == format.DataPage && header.DataPageHeader.Valid:
		return int64(header.DataPageHeader.V.NumValues), header.DataPageHeader.V.Encoding
	case header.Type == format.DataPageV2 && header.DataPageHeaderV2.Valid:
		return int64(header.DataPageHeaderV2.V.NumValues), header.DataPageHeaderV2.V.Encoding
	case header.Type == format.DictionaryPage && header.DictionaryPageHeader.Valid:
		dictionary := header.DictionaryPageHeader.V
		if dictionary.Encoding == format.Plain || dictionary.Encoding == oldDictionary {
			return int64(dictionary.NumValues), format.Plain
		}
	}
	return -1, format.Plain
}

// unpack returns a page's runs of definition levels, which mark its nulls, and its encoded values.
func (c *pageChecker) unpack(column *parquet.Column, header *format.PageHeader, page *io.SectionReader) (levels, data []byte, err error) {
	c.packed = slices.Grow(c.packed[:0], int(page.Size()))[:page.Size()]
	_, err = io.ReadFull(page, c.packed)
	if err != nil {
		return nil, nil, err
	}
	codec := column.Compression().CompressionCodec()
	size := int(header.UncompressedPageSize)
	if header.Type == format.DataPageV2 {
		second := header.DataPageHeaderV2.V
		from := int(second.RepetitionLevelsByteLength)
		to := from + int(second.DefinitionLevelsByteLength)
		if from < 0 || to < from || to > min(len(c.packed), size) {
			return nil, nil, errPageSize
		}
		if second.IsCompressed.Valid && !second.IsCompressed.V {
			codec = format.Uncompressed
		}
		data, err = c.decompress(codec, c.packed[to:], size-to)
		return c.packed[from:to], data, err
	}
	data, err = c.decompress(codec, c.packed, size)
	if err != nil || header.Type == format.DictionaryPage || column.MaxDefinitionLevel() == 0 {
		return nil, data, err
	}
	if header.DataPageHeader.V.DefinitionLevelEncoding != format.RLE {
		return nil, nil, errors.New("its nulls are in an encoding that is out of use")
	}
	return cutSized(data)
}

// cutSized cuts off the bytes that follow their own count.
func cutSized(data []byte) (sized, rest []byte, err error) {
	if len(data) < 4 || int64(binary.LittleEndian.Uint32(data)) > int64(len(data)-4) {
		return nil, nil, errPageSize
	}
	end := 4 + int(binary.LittleEndian.Uint32(data))
	return data[4:end], data[end:], nil
}

// decompress fails unless the content has that very size.
func (c *pageChecker) decompress(codec format.CompressionCodec, packed []byte, size int) ([]byte, error) {
	if codec == format.Uncompressed || len(packed) == 0 {
		return packed, nil
	}
	c.content = slices.Grow(c.content[:0], size)[:size]
	var stream io.Reader
	var err error
	switch codec {
	case format.Snappy:
		length, err := snappy.DecodedLen(packed)
		if err != nil || length != size {
			return nil, errPageSize
		}
		return snappy.Decode(c.content, packed)
	case format.Lz4Raw:
		length, err := lz4.UncompressBlock(packed, c.content)
		if err != nil || length != size {
			return nil, errPageSize
		}
		return c.content, nil
	case format.Zstd:
		return zstdDecoder.DecodeAll(packed, c.content[:0:size])
	case format.Gzip:
		stream, err = gzip.NewReader(bytes.NewReader(packed))
	case format.Brotli:
		stream = brotli.NewReader(bytes.NewReader(packed))
	default:
		err = fmt.Errorf("its compression, %v, cannot be read", codec)
	}
	if err != nil {
		return nil, err
	}
	_, err = io.ReadFull(stream, c.content)
	if err != nil {
		return nil, err
	}
	more, err := io.Copy(io.Discard, io.LimitReader(stream, 1))
	if more > 0 {
		return nil, errPageSize
	}
	return c.content, err
}

// zstdDecoder fails where the content does not fit in the buffer that it is given.
var zstdDecoder, _ = zstd.NewReader(nil, zstd.WithDecodeAllCapLimit(true))

// checkValues refuses encoded values that say that they are more than their page has. It
// returns how many bytes they repeat from each other, which the page's size leaves out.
func checkValues(encoding format.Encoding, data []byte, values int64) (repeated int64, err error) {
	if len(data) == 0 {
		return 0, nil
	}
	switch encoding {
	case oldDictionary, format.RLEDictionary:
		err = checkRuns(data[1:], int(data[0]), values)
	case format.RLE:
		data, _, err = cutSized(data)
		if err == nil {
			err = checkRuns(data, 1, values)
		}
	case format.DeltaBinaryPacked, format.DeltaLengthByteArray:
		_, err = skipDeltas(data, values)
	case format.DeltaByteArray:
		return checkPrefixes(data, values)
	}
	return 0, err
}

// checkRuns adds up the runs of the hybrid encoding, whose values have a width in bits.
func checkRuns(data []byte, width int, values int64) error {
	// A writer may fill up its last run.
	const paddingMax = 4096
	left := uint64(values) + paddingMax
	for len(data) > 0 {
		header, size := binary.Uvarint(data)
		count := header >> 1
		if size <= 0 || count > left {
			return errPageSize
		}
		switch packed := header&1 == 1; {
		case packed:
			size += int(count) * width
			count *= 8
		case count > 0:
			size += (width + 7) / 8
		}
		if count > left {
			return errPageSize
		}
		left -= count
		data = data[min(size, len(data)):]
	}
	return nil
}

// skipDeltas returns what follows a list of numbers in the delta encoding.
func skipDeltas(data []byte, values int64) (rest []byte, err error) {
	broken := false
	number := func() uint64 {
		value, size := binary.Uvarint(data)
		broken = broken || size <= 0
		data = data[max(size, 0):]
		return value
	}
	blockSize := number()
	parts := number()
	count := number()
	number() // the first value
	if broken || count > uint64(values) || parts == 0 || parts > blockSize || blockSize > 1<<16 {
		return nil, errPageSize
	}
	partSize := int(blockSize / parts)
	for left := int(count) - 1; left > 0; {
		number() // the block's least delta
		if broken || len(data) < int(parts) {
			return nil, errPageSize
		}
		widths := data[:parts]
		data = data[parts:]
		for i := 0; i < len(widths) && left > 0; i++ {
			data = data[min(partSize*int(widths[i])/8, len(data)):]
			left -= partSize
		}
	}
	return data, nil
}

// checkPrefixes is checkValues for texts that each begin with a part of the one before.
func checkPrefixes(data []byte, values int64) (repeated int64, err error) {
	rest, err := skipDeltas(data, values)
	if err != nil {
		return 0, err
	}
	_, err = skipDeltas(rest, values)
	if err != nil {
		return 0, err
	}
	prefixes, err := new(delta.BinaryPackedEncoding).DecodeInt32(nil, data)
	for _, length := range prefixes {
		repeated += int64(max(length, 0))
	}
	return repeated, err
}
