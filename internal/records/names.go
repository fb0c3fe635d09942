package records

import (
	"path"
	"slices"
	"strings"
)

// A kind is what a file's name says that it holds.
type kind int

const (
	unnamed kind = iota
	commaTable
	tabTable
	jsonLines
	parquetTable
	workbook
	archive
)

// A namedKind has the extensions of a kind, and the media types that stand for a name
// in an upload. The first of each is the usual one.
type namedKind struct {
	kind       kind
	extensions []string
	mediaTypes []string
}

var namedKinds = []namedKind{
	{commaTable, []string{".csv", ".psv"}, []string{"text/csv"}},
	{tabTable, []string{".tsv", ".tab"}, []string{"text/tab-separated-values"}},
	{jsonLines, []string{".jsonl", ".ndjson", ".json"}, []string{"application/jsonl", "application/x-ndjson"}},
	{parquetTable, []string{".parquet"}, []string{"application/vnd.apache.parquet"}},
	{workbook, []string{".xlsx", ".xlsm"}, []string{"application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"}},
	{archive, []string{".tar", ".tgz", ".tbz2", ".txz", ".tzst"}, []string{"application/x-tar"}},
}

// Packing returns the extension that says how a file is compressed, or "" if its name has none.
func Packing(name string) string {
	extension := strings.ToLower(path.Ext(name))
	if slices.Contains([]string{".gz", ".zst", ".bz2", ".xz"}, extension) {
		return extension
	}
	return ""
}

func kindOf(name string) namedKind {
	name = strings.ToLower(name)
	extension := path.Ext(strings.TrimSuffix(name, Packing(name)))
	for _, named := range namedKinds {
		if slices.Contains(named.extensions, extension) {
			return named
		}
	}
	return namedKind{mediaTypes: []string{"text/plain"}}
}

// MediaType returns the Content-Type that tells a server what the file's name says.
func MediaType(name string) string { return kindOf(name).mediaTypes[0] }

// NameFor returns a file name that says what the media type does, or "" if that is nothing.
func NameFor(mediaType string) string {
	for _, named := range namedKinds {
		if slices.Contains(named.mediaTypes, mediaType) {
			return named.extensions[0]
		}
	}
	return ""
}

// PrintedPath returns a relative path as a record. With "./" in front, rsync does not
// take it for a comment, nor any program for a flag.
func PrintedPath(relative string) string {
	if strings.IndexAny(relative, "#;-") == 0 {
		return "./" + relative
	}
	return relative
}
