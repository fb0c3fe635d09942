package tocsv

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
)

// A section is one of the parts, between semicolons, of a format's code.
type section struct {
	code string // without its condition
	// operator and limit are its condition, as in [<=9999999]. Without one, operator is empty.
	operator string
	limit    float64
	// general says that it has the word General, which stands for the number as it is.
	general bool
}

var (
	// sectionEnds also matches the literals, so that a semicolon in one is passed over.
	sectionEnds = regexp.MustCompile(literals.String() + "|;")
	condition   = regexp.MustCompile(`^(?:\[\w+\])?\[(<>|[<>]=?|=) *(-?[0-9.]+)\]`)
)

// sectionsOf returns the sections that are for numbers.
func sectionsOf(code string) []section {
	const sectionsMax = 3 // The fourth is for text.
	var sections []section
	code += ";"
	start := 0
	for _, found := range sectionEnds.FindAllStringIndex(code, -1) {
		if code[found[0]] != ';' {
			continue
		}
		text := code[start:found[0]]
		start = found[1]
		isForText := strings.Contains(literals.ReplaceAllString(text, ""), "@")
		if isForText || len(sections) == sectionsMax {
			break
		}
		sections = append(sections, parseSection(text))
	}
	return sections
}

func parseSection(code string) section {
	s := section{code: code, general: fillIn(code, "general", "") != code}
	found := condition.FindStringSubmatch(code)
	if found != nil {
		s.code = code[len(found[0]):]
		s.operator = found[1]
		s.limit, _ = strconv.ParseFloat(found[2], 64) // No spreadsheet saves a limit that is no number.
	}
	return s
}

// sectionFor returns the section that shows a number that is not negative, unless the library
// shows it rightly. That always takes the first section, and cuts General down to ten digits.
func (f numberFormat) sectionFor(number float64) (_ section, ok bool) {
	if number < 0 || f.general {
		return section{}, false
	}
	for i, s := range f.sections {
		var fits bool
		switch {
		case s.operator != "":
			fits = s.admits(number)
		case i == 0:
			fits = number > 0 || len(f.sections) < 3
		default:
			fits = i == len(f.sections)-1
		}
		if fits {
			return s, i > 0 || s.operator != "" || s.general
		}
	}
	return section{}, false
}

func (s section) admits(number float64) bool {
	signs := [...]string{"<", "=", ">"}
	return strings.Contains(s.operator, signs[1+cmp.Compare(number, s.limit)])
}

// fillable matches the literals, which include the word General, and the placeholder ?.
var fillable = regexp.MustCompile(literals.String() + `|\?`)

// fillIn puts a fixed text in the place of a placeholder.
func fillIn(code, placeholder, text string) string {
	return fillable.ReplaceAllStringFunc(code, func(found string) string {
		if strings.EqualFold(found, placeholder) {
			return `"` + text + `"`
		}
		return found
	})
}
