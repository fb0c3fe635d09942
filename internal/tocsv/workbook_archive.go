package tocsv

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/setmeet/setmeet/internal/failure"
)

const (
	// A workbook may unpack to unpackedAllowed, and a larger one to unpackingMax times its size.
	// Real ones unpack to about ten times.
	unpackedAllowed = 32 << 20
	unpackingMax    = 100
	// These estimate the library's memory for a byte of XML, and for an element or attribute that it keeps.
	byteCost = 3
	nodeCost = 100
	// zipEntryCost is about the memory for one entry of a zip archive's directory.
	zipEntryCost = 400
)

// The library finds these parts by their names.
const (
	typesPart   = "[content_types].xml"
	rootPart    = "_rels/.rels"
	stylesPart  = "xl/styles.xml"
	stringsPart = "xl/sharedstrings.xml"
)

// An archive is the zip file that holds a workbook's parts.
type archive struct {
	ctx   context.Context
	job   Job
	parts map[string]*zip.File // by their names in lower case

	needed      []*zip.File // by every sheet
	cost        int64       // of those in memory
	sheets      []sheet
	calendar    calendar
	sharedSizes []int // of the texts that cells share
}

type sheet struct {
	name string
	part *zip.File
}

type relationships struct {
	All []relationship `xml:"Relationship"`
}

type relationship struct {
	ID     string `xml:"Id,attr"`
	Type   string `xml:",attr"`
	Target string `xml:",attr"`
}

// partName returns the name of the target, for a relationship of a part in that directory.
func (r relationship) partName(directory string) string {
	target := normalName(r.Target)
	if strings.HasPrefix(target, "/") {
		return path.Clean(target[1:])
	}
	return path.Join(directory, target)
}

func normalName(name string) string { return strings.ToLower(strings.ReplaceAll(name, `\`, "/")) }

func openArchive(ctx context.Context, j Job) (*archive, error) {
	var start [4]byte
	_, _ = j.File.ReadAt(start[:], 0) // A short file is no zip archive either.
	if string(start[:]) == "\xd0\xcf\x11\xe0" {
		return nil, failure.New(failure.NotText, "it is a workbook of the old kind, or has a password").
			Advise("save it as .xlsx without a password, or as CSV")
	}
	// Only the directory is read here, and an entry there has at least 46 bytes.
	directory := &meteredFile{file: j.File, left: j.Limits.Memory / zipEntryCost * 46, err: errMemory(j.Limits.Memory)}
	reader, err := zip.NewReader(directory, j.File.Size())
	if err != nil {
		return nil, err
	}
	directory.err = nil
	a := &archive{ctx: ctx, job: j, parts: map[string]*zip.File{}}
	// The zip reader fails where a part outgrows the size that it declares.
	limit := uint64(max(unpackedAllowed, unpackingMax*j.File.Size()))
	unpacked := uint64(0)
	for _, part := range reader.File {
		a.parts[normalName(part.Name)] = part
		unpacked += min(part.UncompressedSize64, limit+1)
		if unpacked > limit {
			return nil, errExpands(int64(limit))
		}
	}
	return a, a.listSheets()
}

// A meteredFile fails with its error, if it has one, once too much has been read.
type meteredFile struct {
	file io.ReaderAt
	left int64
	err  error
}

func (m *meteredFile) ReadAt(p []byte, at int64) (int, error) {
	m.left -= int64(len(p))
	if m.left < 0 && m.err != nil {
		return 0, m.err
	}
	return m.file.ReadAt(p, at)
}

func (a *archive) listSheets() error {
	var root, related relationships
	err := a.decode(rootPart, &root)
	if err != nil {
		return err
	}
	at := slices.IndexFunc(root.All, func(r relationship) bool { return strings.HasSuffix(r.Type, "/officeDocument") })
	if at < 0 || path.Dir(root.All[at].partName("")) != "xl" || path.Ext(root.All[at].Target) != ".xml" {
		return failure.New(failure.NotText, "it is a zip archive, but not an .xlsx workbook").
			Advise("unpack it, or save it as .xlsx or CSV")
	}
	name := root.All[at].partName("")
	var book struct {
		Version struct {
			Program string `xml:"appName,attr"`
		} `xml:"fileVersion"`
		Properties struct {
			From1904 bool `xml:"date1904,attr"`
		} `xml:"workbookPr"`
		Sheets []struct {
			Name string `xml:"name,attr"`
			ID   string `xml:"id,attr"`
		} `xml:"sheets>sheet"`
	}
	err = errors.Join(a.decode(name, &book), a.decode("xl/_rels/"+path.Base(name)+".rels", &related))
	if err != nil {
		return err
	}
	a.calendar = calendar{from1904: book.Properties.From1904, leap1900: book.Version.Program != "Calc"}
	byID := map[string]relationship{}
	for _, r := range related.All {
		byID[r.ID] = r
	}
	for _, listed := range book.Sheets {
		r := byID[listed.ID]
		part := a.parts[r.partName("xl")]
		switch {
		case part == nil:
			return fmt.Errorf("its sheet %.40q is missing", listed.Name)
		case strings.HasSuffix(r.Type, "/worksheet"): // The others are charts and macros.
			a.sheets = append(a.sheets, sheet{listed.Name, part})
		}
	}
	if len(a.sheets) == 0 {
		return errors.New("it has no sheets")
	}
	return nil
}

// need notes a part that the library will decode whole, and returns its content. It may be missing.
func (a *archive) need(name string) ([]byte, error) {
	part := a.parts[name]
	if part == nil {
		return nil, nil
	}
	a.needed = append(a.needed, part)
	err := a.spend(byteCost * int64(part.UncompressedSize64))
	if err != nil {
		return nil, err
	}
	reader, err := part.Open()
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	content, err := io.ReadAll(reader)
	if err != nil {
		return nil, err
	}
	nodes := bytes.Count(content, []byte("<")) + bytes.Count(content, []byte("="))
	return content, a.spend(nodeCost * int64(nodes))
}

func (a *archive) spend(memory int64) error {
	a.cost += memory
	if a.cost > a.job.Limits.Memory {
		return errMemory(a.job.Limits.Memory)
	}
	return nil
}

func (a *archive) decode(name string, into any) error {
	content, err := a.need(name)
	if content == nil || err != nil {
		return err
	}
	return xml.Unmarshal(content, into)
}

func (a *archive) chooseSheet(asked string) (sheet, error) {
	if asked != "" {
		return a.findSheet(asked)
	}
	var filled []sheet
	scanned := map[*zip.File]bool{}
	for _, s := range a.sheets {
		if scanned[s.part] {
			return sheet{}, errors.New("two of its sheets are the same part")
		}
		scanned[s.part] = true
		holds, err := s.holdsData(a.ctx)
		if err != nil {
			return sheet{}, err
		}
		if holds {
			filled = append(filled, s)
		}
	}
	switch len(filled) {
	case 0:
		return a.sheets[0], nil
	case 1:
		return filled[0], nil
	}
	return sheet{}, failure.New(failure.Sheet, "several sheets hold data: %s", namesOf(filled)).Advise("pick one with {sheet}")
}

// findSheet takes a number for a place only if no sheet has it as its name.
func (a *archive) findSheet(asked string) (sheet, error) {
	for _, s := range a.sheets {
		if strings.EqualFold(strings.TrimSpace(s.name), strings.TrimSpace(asked)) {
			return s, nil
		}
	}
	number, err := strconv.Atoi(asked)
	if err == nil && 1 <= number && number <= len(a.sheets) {
		return a.sheets[number-1], nil
	}
	return sheet{}, failure.New(failure.Sheet, "there is no sheet %.40q; the sheets are %s", asked, namesOf(a.sheets)).
		Advise("pick one with {sheet}")
}

func namesOf(sheets []sheet) string {
	const shownMax = 60
	var names []string
	for _, s := range sheets[:min(len(sheets), shownMax)] {
		names = append(names, fmt.Sprintf("%.40q", s.name))
	}
	return strings.Join(names, ", ")
}

// reduceTo returns a workbook that has only the parts which one sheet needs, since the
// library unpacks all that it is given, such as pictures and the other sheets.
func (a *archive) reduceTo(chosen sheet) (io.Reader, error) {
	err := a.spend(byteCost * int64(chosen.part.UncompressedSize64))
	if err != nil {
		return nil, err
	}
	for _, name := range []string{typesPart, stylesPart} {
		_, err := a.need(name)
		if err != nil {
			return nil, err
		}
	}
	err = a.measureShared()
	if err != nil {
		return nil, err
	}
	var reduced bytes.Buffer
	writer := zip.NewWriter(&reduced)
	for _, part := range append(a.needed, chosen.part) {
		err := a.spend(byteCost * int64(min(part.CompressedSize64, uint64(a.job.File.Size()))))
		if err != nil {
			return nil, err
		}
		err = writer.Copy(part)
		if err != nil {
			return nil, err
		}
	}
	return &reduced, writer.Close()
}

// measureShared finds how many bytes of XML each shared text has.
func (a *archive) measureShared() error {
	content, err := a.need(stringsPart)
	if err != nil {
		return err
	}
	decoder := xml.NewDecoder(bytes.NewReader(content))
	depth := 0
	start := int64(0)
	for {
		token, err := decoder.RawToken()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		switch token := token.(type) {
		case xml.StartElement:
			depth++
			if depth == 2 {
				start = decoder.InputOffset()
			}
		case xml.EndElement:
			depth--
			if depth == 1 && token.Name.Local == "si" {
				a.sharedSizes = append(a.sharedSizes, int(decoder.InputOffset()-start))
			}
		}
	}
}

// sharedSize returns the size of the shared text that a cell has, if any, and whether that exists.
func (a *archive) sharedSize(cell storedCell) (size int, ok bool) {
	if cell.kind != "s" || cell.value == "" {
		return 0, true
	}
	index, err := strconv.Atoi(strings.TrimSpace(cell.value))
	if err != nil || index < 0 || index >= len(a.sharedSizes) {
		return 0, false
	}
	return a.sharedSizes[index], true
}
