package tocsv

import (
	"bytes"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/setmeet/setmeet/internal/failure"
)

// A formatter appends the text of a value that is not null. It is the text that DuckDB
// exports, and for most types PostgreSQL too.
type formatter func(text []byte, value parquet.Value) ([]byte, error)

// decimalDigitsMax is far beyond any database's decimals. It keeps the time for one small.
const decimalDigitsMax = 1000

func logicalType(column *parquet.Column) format.LogicalTypeValue {
	logical := column.Type().LogicalType()
	if logical == nil {
		return nil
	}
	return logical.Value
}

// describe names the values of a column that has no formatter.
func describe(column *parquet.Column) string {
	_, isMap := logicalType(column).(*format.MapType)
	_, isList := logicalType(column).(*format.ListType)
	switch {
	case isMap:
		return "maps"
	case isList || column.Repeated():
		return "lists"
	case column.Leaf() && column.Type().Kind() == parquet.ByteArray:
		return "binary values"
	}
	return "values of the type " + column.Type().String()
}

// formatterOf returns nil for a type that has no text.
func formatterOf(column *parquet.Column, byDuckDB bool) formatter {
	if !column.Leaf() || column.Repeated() {
		return nil
	}
	switch logical := logicalType(column).(type) {
	case nil:
		return plainFormatters[column.Type().Kind()]
	case *format.StringType, *format.EnumType, *format.JsonType:
		return appendString
	case *format.UUIDType:
		return appendUUID
	case *format.IntType:
		if logical.IsSigned {
			return appendSigned
		}
		return appendUnsigned
	case *format.DecimalType:
		// DuckDB alone writes .5 where a decimal has no room for whole digits.
		return decimalFormatter(int(logical.Scale), byDuckDB && logical.Precision == logical.Scale)
	case *format.DateType:
		return appendDate
	case *format.TimeType:
		return timeFormatter(logical.Unit.Value.Duration(), logical.IsAdjustedToUTC)
	case *format.TimestampType:
		return timestampFormatter(logical.Unit.Value.Duration(), logical.IsAdjustedToUTC)
	}
	return nil
}

var plainFormatters = map[parquet.Kind]formatter{
	parquet.Boolean: func(text []byte, value parquet.Value) ([]byte, error) {
		return strconv.AppendBool(text, value.Boolean()), nil
	},
	parquet.Float: func(text []byte, value parquet.Value) ([]byte, error) {
		return appendFloat(text, float64(value.Float()), 32), nil
	},
	parquet.Double: func(text []byte, value parquet.Value) ([]byte, error) {
		return appendFloat(text, value.Double(), 64), nil
	},
	parquet.Int32: appendSigned,
	parquet.Int64: appendSigned,
	parquet.Int96: appendInt96,
}

func appendString(text []byte, value parquet.Value) ([]byte, error) {
	if !utf8.Valid(value.ByteArray()) {
		return nil, failure.New(failure.Encoding, "the text %.40q is not UTF-8", value.ByteArray())
	}
	return append(text, value.ByteArray()...), nil
}

func appendUUID(text []byte, value parquet.Value) ([]byte, error) {
	id := value.ByteArray()
	return fmt.Appendf(text, "%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:]), nil
}

func signed(value parquet.Value) int64 {
	if value.Kind() == parquet.Int32 {
		return int64(value.Int32())
	}
	return value.Int64()
}

func appendSigned(text []byte, value parquet.Value) ([]byte, error) {
	return strconv.AppendInt(text, signed(value), 10), nil
}

func appendUnsigned(text []byte, value parquet.Value) ([]byte, error) {
	if value.Kind() == parquet.Int32 {
		return strconv.AppendUint(text, uint64(value.Uint32()), 10), nil
	}
	return strconv.AppendUint(text, value.Uint64(), 10), nil
}

// appendFloat gives the fewest digits that read back as the number, as in 1.0 and 1e-05.
func appendFloat(text []byte, number float64, bits int) []byte {
	size := math.Abs(number)
	smallest := 1e-4
	if bits == 32 {
		smallest = float64(float32(smallest))
	}
	switch {
	case math.IsNaN(number) && math.Signbit(number):
		return append(text, "-nan"...)
	case math.IsNaN(number):
		return append(text, "nan"...)
	case math.IsInf(number, 1):
		return append(text, "inf"...)
	case math.IsInf(number, -1):
		return append(text, "-inf"...)
	case size >= 1e16 || 0 < size && size < smallest:
		return strconv.AppendFloat(text, number, 'e', -1, bits)
	}
	start := len(text)
	text = strconv.AppendFloat(text, number, 'f', -1, bits)
	if bytes.IndexByte(text[start:], '.') < 0 {
		text = append(text, ".0"...)
	}
	return text
}

func decimalFormatter(scale int, barePoint bool) formatter {
	if scale < 0 || scale > decimalDigitsMax {
		return nil
	}
	var number big.Int
	var digits []byte
	return func(text []byte, value parquet.Value) ([]byte, error) {
		switch kind := value.Kind(); {
		case kind == parquet.Int32 || kind == parquet.Int64:
			digits = strconv.AppendInt(digits[:0], signed(value), 10)
		case len(value.ByteArray()) > decimalDigitsMax/2:
			return nil, failure.New(failure.CellType, "a decimal has more than the limit of %d digits", decimalDigitsMax)
		default:
			setTwosComplement(&number, value.ByteArray())
			digits = number.Append(digits[:0], 10)
		}
		return appendScaled(text, digits, scale, barePoint), nil
	}
}

func setTwosComplement(number *big.Int, bigEndian []byte) {
	number.SetBytes(bigEndian)
	if len(bigEndian) > 0 && bigEndian[0] >= 0x80 {
		modulus := new(big.Int).Lsh(big.NewInt(1), uint(8*len(bigEndian)))
		number.Sub(number, modulus)
	}
}

// appendScaled puts a point before the last digits of a whole number.
func appendScaled(text, digits []byte, scale int, barePoint bool) []byte {
	if scale == 0 {
		return append(text, digits...)
	}
	digits, negative := bytes.CutPrefix(digits, []byte{'-'})
	if negative {
		text = append(text, '-')
	}
	whole := max(len(digits)-scale, 0)
	text = append(text, digits[:whole]...)
	if whole == 0 && !barePoint {
		text = append(text, '0')
	}
	text = append(text, '.')
	for range scale - len(digits) {
		text = append(text, '0')
	}
	return append(text, digits[whole:]...)
}

const (
	secondsInDay = 24 * 60 * 60
	clockLayout  = "15:04:05.999999999"
)

// infinityOf returns the word for the ends of a type's range, which databases use for the
// times before and after all others.
func infinityOf(number, largest int64) string {
	switch number {
	case largest:
		return "infinity"
	case -largest:
		return "-infinity"
	}
	return ""
}

func appendDate(text []byte, value parquet.Value) ([]byte, error) {
	days := signed(value)
	infinity := infinityOf(days, math.MaxInt32)
	if infinity != "" {
		return append(text, infinity...), nil
	}
	return appendDay(text, time.Unix(days*secondsInDay, 0).UTC()), nil
}

func appendDay(text []byte, moment time.Time) []byte {
	year, month, day := moment.Date()
	if year < 1 {
		return fmt.Appendf(text, "%04d-%02d-%02d (BC)", 1-year, month, day)
	}
	return moment.AppendFormat(text, time.DateOnly)
}

func appendMoment(text []byte, moment time.Time) []byte {
	text = append(appendDay(text, moment), ' ')
	return moment.AppendFormat(text, clockLayout)
}

func momentOf(count int64, unit time.Duration) time.Time {
	inSecond := int64(time.Second / unit)
	return time.Unix(count/inSecond, count%inSecond*int64(unit)).UTC()
}

func appendZone(text []byte, inUTC bool) []byte {
	if inUTC {
		return append(text, "+00"...)
	}
	return text
}

func timeFormatter(unit time.Duration, inUTC bool) formatter {
	return func(text []byte, value parquet.Value) ([]byte, error) {
		moment := momentOf(signed(value), unit)
		if moment.Unix() == secondsInDay {
			return appendZone(append(text, "24:00:00"...), inUTC), nil
		}
		return appendZone(moment.AppendFormat(text, clockLayout), inUTC), nil
	}
}

func timestampFormatter(unit time.Duration, inUTC bool) formatter {
	return func(text []byte, value parquet.Value) ([]byte, error) {
		infinity := infinityOf(value.Int64(), math.MaxInt64)
		if infinity != "" {
			return append(text, infinity...), nil
		}
		return appendZone(appendMoment(text, momentOf(value.Int64(), unit)), inUTC), nil
	}
}

// appendInt96 is for the timestamps of Spark and Hive: nanoseconds, and then a Julian day.
func appendInt96(text []byte, value parquet.Value) ([]byte, error) {
	const julianDayOf1970 = 2440588
	words := value.Int96()
	days := int64(int32(words[2])) - julianDayOf1970
	return appendMoment(text, time.Unix(days*secondsInDay, words.Int64()).UTC()), nil
}
