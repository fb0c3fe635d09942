package tocsv

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"
)

// shortDate stands for the formats that leave the look of a date to each computer's own settings.
const shortDate = "yyyy-mm-dd"

// A numberFormat is what must be known of a style to correct the library's text of a number.
type numberFormat struct {
	code string

	general bool // it shows a number as it is
	digits  bool // it shows only the digits of a whole number
	date    bool // it shows a day or a year
	clock   bool // it shows a time of day
	// fraction is how many digits of a second it shows, and places how many decimals of another number.
	fraction, places int
	// layout is time.Format's, for a date that is only numbers. The library takes as long over one
	// date as over four other cells, so it is not asked for these.
	layout string
	// sections are its parts for positive numbers, for negative ones and for zero, as far as it has them.
	sections []section
}

// builtInCodes stand for those of the formats that a workbook gives only by number.
var builtInCodes = map[int]string{
	0: "General", 1: "0", 2: "0.00", 4: "#,##0.00",
	14: shortDate, 15: "d-mmm-yy", 16: "d-mmm", 17: "mmm-yy", 22: shortDate + " hh:mm",
	39: "#,##0.00 ;(#,##0.00)", 40: "#,##0.00 ;(#,##0.00)",
	41: `_(* #,##0_);_(* \(#,##0\);_(* "-"_)`,
	42: `_("$"* #,##0_);_("$"* \(#,##0\);_("$"* "-"_)`,
	43: `_(* #,##0.00_);_(* \(#,##0.00\);_(* "-"??_)`,
	44: `_("$"* #,##0.00_);_("$"* \(#,##0.00\);_("$"* "-"??_)`,
	47: "mm:ss.0", 49: "@",
}

// adjustFormats returns the format of each style, and replaces those that the library shows wrongly.
func adjustFormats(file *excelize.File) []numberFormat {
	const (
		noFormat    = -1
		shortDateID = 14
		timeID      = 21
	)
	if file.Styles.CellXfs == nil || len(file.Styles.CellXfs.Xf) == 0 {
		return []numberFormat{{general: true}}
	}
	custom := map[int]numberFormat{}
	if file.Styles.NumFmts != nil {
		for _, listed := range file.Styles.NumFmts.NumFmt {
			custom[listed.NumFmtID] = parseFormat(listed.FormatCode)
		}
	}
	var formats []numberFormat
	for i := range file.Styles.CellXfs.Xf {
		style := &file.Styles.CellXfs.Xf[i]
		id := 0
		if style.NumFmtID != nil {
			id = *style.NumFmtID
		}
		format, isCustom := custom[id]
		// The library would show the Asian locales' own times and dates as serial numbers.
		switch {
		case isCustom:
		case id == 32 || id == 33:
			id = timeID
		case 27 <= id && id <= 36 || 50 <= id && id <= 58 || 71 <= id && id <= 81:
			id = shortDateID
		}
		if !isCustom {
			format = parseFormat(builtInCodes[id])
		}
		// It would cut a general number down to ten digits.
		if format.general || format.layout != "" {
			id = noFormat
		}
		style.NumFmtID = &id
		formats = append(formats, format)
	}
	return formats
}

var (
	// literals are the parts of a format's code that are not placeholders.
	literals        = regexp.MustCompile(`(?i)"[^"]*"|\[[^\]]*\]|[\\_*].|general`)
	secondsFraction = regexp.MustCompile(`([sS])\.(0{1,3})`)
	// numericDate has three parts of a day, and perhaps a time of day.
	numericDate = regexp.MustCompile(`^((?:yyyy|yy|mm?|dd?)(?:[-/.](?:yyyy|yy|mm?|dd?)){2})( hh:mm(?::ss(?:\.0{1,3})?)?)?(?:;@)?$`)
	dayLayout   = strings.NewReplacer("yyyy", "2006", "yy", "06", "mm", "01", "m", "1", "dd", "02", "d", "2")
	timeLayout  = strings.NewReplacer("hh", "15", "mm", "04", "ss", "05")
	separators  = strings.NewReplacer(`\-`, "-", `\/`, "/", `\.`, ".", `\ `, " ")
)

func parseFormat(written string) numberFormat {
	code := strings.ToLower(written)
	placeholders := literals.ReplaceAllString(code, "")
	format := numberFormat{
		code:     written,
		general:  code == "general" || code == "@",
		digits:   code != "" && strings.Trim(code, "0#") == "",
		date:     strings.ContainsAny(placeholders, "dy"),
		clock:    strings.ContainsAny(placeholders, "hs"),
		places:   placesOf(placeholders),
		sections: sectionsOf(written),
	}
	found := secondsFraction.FindStringSubmatch(placeholders)
	if found != nil {
		format.fraction = len(found[2])
	}
	found = numericDate.FindStringSubmatch(separators.Replace(code))
	if found != nil {
		format.layout = dayLayout.Replace(found[1]) + timeLayout.Replace(found[2])
	}
	return format
}

// correct returns the text of a number, given the library's text and the number as it is stored.
func (f numberFormat) correct(shown, stored string, c calendar, scratch scratchCell) (string, error) {
	// The library keeps no more digits than this.
	const exactBelow = 1e15
	number, err := strconv.ParseFloat(stored, 64)
	large := math.Abs(number) >= exactBelow
	whole := !strings.ContainsAny(stored, ".eE")
	own, hasOwn := f.sectionFor(number)
	untied := f.breakTie(number)
	switch {
	case err != nil:
		return shown, nil //nolint:nilerr // It is no number after all, and is shown as it is.
	case large && (f.general || f.digits && whole):
		return stored, nil
	case hasOwn:
		return scratch.showSection(own, untied)
	case untied != number:
		return scratch.show(f.code, untied)
	case !f.date && f.fraction > 0 && number >= 0:
		return scratch.showTime(f.code, number, f.fraction)
	case !f.date:
		return shown, nil
	case f.layout != "":
		return f.showDate(number, c, f.layout)
	}
	// The library falls back to the serial number, drops the fractions of seconds, and counts the
	// days before March 1900 as Excel does.
	shownNumber, err := strconv.ParseFloat(shown, 64)
	isSerial := err == nil && math.Abs(shownNumber-number) < 1e-6
	if isSerial || f.fraction > 0 || c.isBeforeMarch1900(number) && !c.leap1900 {
		return f.showDate(number, c, f.isoLayout())
	}
	return shown, nil
}

// A calendar says which day a serial number stands for.
type calendar struct {
	from1904 bool
	leap1900 bool // it counts a 29 February 1900, as Excel does
}

func (c calendar) isBeforeMarch1900(serial float64) bool {
	return !c.from1904 && 0 <= serial && serial < 61
}

func (f numberFormat) showDate(serial float64, c calendar, layout string) (string, error) {
	epoch := time.Date(1899, time.December, 30, 0, 0, 0, 0, time.UTC)
	switch {
	case c.from1904:
		epoch = time.Date(1904, time.January, 1, 0, 0, 0, 0, time.UTC)
	case c.isBeforeMarch1900(serial) && c.leap1900:
		serial++
	}
	step := math.Pow10(3 - f.fraction)
	milliseconds := math.Round(serial*secondsInDay*1000/step) * step
	moment := time.UnixMilli(epoch.UnixMilli() + int64(milliseconds)).UTC()
	// Programs disagree on the days before the Gregorian calendar.
	if !(math.Abs(serial) < 1e7) || moment.Year() < 1583 || moment.Year() > 9999 {
		return "", errors.New("a date outside the years 1583 to 9999")
	}
	return moment.Format(layout), nil
}

func (f numberFormat) isoLayout() string {
	layout := time.DateOnly
	if f.clock {
		layout = time.DateTime
	}
	if f.fraction > 0 {
		layout += "." + strings.Repeat("0", f.fraction)
	}
	return layout
}

// correctStoredDate is for a date that is stored as text, which the library turns into a serial
// number for a format to show. It is given the same as correct.
func correctStoredDate(shown, stored string) string {
	_, err := strconv.ParseFloat(shown, 64)
	if err != nil && shown != stored {
		return shown
	}
	moment := strings.TrimSuffix(strings.TrimSuffix(stored, "Z"), "T00:00:00")
	return strings.Replace(moment, "T", " ", 1)
}
