package tocsv

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
)

// A scratchCell shows again the few numbers that the library has shown wrongly. It gives the
// library a code and a number that it gets right.
type scratchCell struct{ file *excelize.File }

const scratchSheet, scratchName = "Sheet1", "A1"

func newScratchCell() (scratchCell, error) {
	file := excelize.NewFile()
	style, err := file.NewStyle(&excelize.Style{CustomNumFmt: new("0.0")})
	if err != nil {
		return scratchCell{}, err
	}
	return scratchCell{file}, file.SetCellStyle(scratchSheet, scratchName, scratchName, style)
}

func (c scratchCell) show(code string, number float64) (string, error) {
	if code == "" {
		return "", nil
	}
	// A new style for each code would take longer with each one.
	c.file.Styles.NumFmts.NumFmt[0].FormatCode = code
	if err := c.file.SetCellFloat(scratchSheet, scratchName, number, -1, 64); err != nil {
		return "", err
	}
	return c.file.GetCellValue(scratchSheet, scratchName)
}

// gap keeps a place in a code for digits, which the library would take for placeholders even in quotes.
const gap = "\ue000"

func (c scratchCell) showWith(code string, number float64, digits string) (string, error) {
	shown, err := c.show(code, number)
	return strings.ReplaceAll(shown, gap, digits), err
}

func (c scratchCell) showSection(s section, number float64) (string, error) {
	switch {
	case s.general:
		return c.showWith(fillIn(s.code, "general", gap), number, plainDigits(number))
	case number == 0:
		// The library would put a 0 after the dash of an accountant's zero.
		return c.show(fillIn(s.code, "?", " "), number)
	}
	return c.show(s.code, number)
}

// showTime keeps the fraction of a second, which the library would drop.
func (c scratchCell) showTime(code string, serial float64, digits int) (string, error) {
	inSecond := math.Pow10(digits)
	ticks := math.Round(serial * secondsInDay * inSecond)
	fraction := fmt.Sprintf(".%0*.0f", digits, math.Mod(ticks, inSecond))
	code = secondsFraction.ReplaceAllString(code, `${1}\`+gap)
	// The library would lose a space between the gap and AM.
	if strings.Contains(code, gap+" ") {
		code = strings.ReplaceAll(code, gap+" ", gap)
		fraction += " "
	}
	return c.showWith(code, math.Floor(ticks/inSecond)/secondsInDay, fraction)
}

// plainDigits writes a number with the 15 digits that a spreadsheet keeps of it.
func plainDigits(number float64) string {
	kept, _ := strconv.ParseFloat(strconv.FormatFloat(number, 'e', 14, 64), 64) // It has just been written.
	return strconv.FormatFloat(kept, 'f', -1, 64)
}

var decimalPlaces = regexp.MustCompile(`\.[0#?]+`)

// placesOf returns how many decimal places of a number the placeholders show at most. It is 0
// unless they show the number itself, and not a percentage, a power, a fraction or a time.
func placesOf(placeholders string) int {
	if strings.ContainsAny(placeholders, "%e/dyhms") {
		return 0
	}
	places := 0
	for _, found := range decimalPlaces.FindAllString(placeholders, -1) {
		places = max(places, len(found)-1)
	}
	return places
}

// breakTie moves a number that lies halfway between two that its format can show a little away
// from zero. A spreadsheet shows 1.005 as 1.01, and the library, which rounds in binary, as 1.00.
func (f numberFormat) breakTie(number float64) float64 {
	if f.places == 0 {
		return number
	}
	digits := plainDigits(number)
	_, fraction, _ := strings.Cut(digits, ".")
	if len(fraction) != f.places+1 || fraction[f.places] != '5' {
		return number
	}
	moved, _ := strconv.ParseFloat(digits+"1", 64) // It has just been written.
	return moved
}
