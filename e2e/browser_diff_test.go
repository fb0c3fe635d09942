package e2e

import (
	"os/exec"
	"strings"
	"testing"
)

// chooseForDiff gives one side of the diff page a file, and waits for its columns.
func (b tab) chooseForDiff(side, name, text, column string) {
	b.Helper()
	b.eval(`const files = new DataTransfer();
		files.items.add(new File([` + quoted(text) + `], ` + quoted(name) + `));
		const picker = $("` + side + `").querySelector("input[type=file]");
		picker.files = files.files;
		picker.dispatchEvent(new Event("change", { bubbles: true }));`)
	b.until(`$("ignored").textContent.includes(` + quoted(column) + `)`)
}

func (b tab) compareFiles() {
	b.Helper()
	b.eval(`$("alert").hidden = true; $("run").click()`)
	b.until(`!$("results").hidden || !$("alert").hidden`)
}

func TestTheDiffPageMarksChangedCells(t *testing.T) {
	t.Parallel()
	const mine = "id,name,city\n1,Ann,Oslo\n2,Bo,Paris\n3,<b>Cy</b>,Rome\n5,Ed ,\n"
	const theirs = "city;seen;ID;name\nLyon;x;2;Bo\nOslo;x;1;Ann\nBern;x;4;Di\nRiga;x;5;Ed\n"
	const rows = `return [...$("changes").querySelectorAll("tbody tr")].map((row) => [...row.cells].map((cell) => cell.textContent).join("|"))`
	tapped := startTap(t, startServer(t))
	b := openTab(t, tapped.url+"/diff")
	b.chooseForDiff("mine", "before.csv", mine, "city")
	b.chooseForDiff("theirs", "after.csv", theirs, "seen")
	b.compareFiles()
	b.want(`return $("alert-advice").textContent`, quoted(`Only the second file has "seen". Tick such columns under “Columns to ignore”.`))

	b.eval(`$("ignored").querySelector("label:last-child input").click()`)
	b.compareFiles()
	b.want(`return $("headline").textContent`, `"4 differences. 1 row is the same."`)
	b.want(rows, `["changed|2|Bo|ParisLyon","only first|3|<b>Cy</b>|Rome","only second|4|Di|Bern","changed|5|Ed·Ed|emptyRiga"]`)
	b.want(`return ["del", "ins"].map((tag) => [...$("changes").querySelectorAll(tag)].map((cell) => cell.textContent))`,
		`[["Paris","Ed·","empty"],["Lyon","Ed","Riga"]]`)
	b.eval(`$("kinds").querySelector("[value=only_theirs]").click()`)
	b.want(rows, `["only second|4|Di|Bern"]`)

	// A download is what the command prints.
	printed, _ := exec.Command("setmeet", "diff", "--key=id", "--ignore-columns=seen", "--format=csv", writeFile(t, mine), writeFile(t, theirs)).Output()
	b.want(`const saved = new Promise((resolve) => { URL.createObjectURL = (blob) => (resolve(blob), "#"); });
		HTMLAnchorElement.prototype.click = () => {};
		$("save-csv").click();
		return (await saved).text()`, b.eval("return "+quoted(string(printed))))

	b.chooseForDiff("theirs", "wide.csv", "id,name,city,seen,age\n1,Lee, Ann,Oslo,x,3\n", "age")
	b.want(`return $("results").hidden`, "true")
	b.eval(`$("ignored").querySelector("label:last-child input").click()`)
	b.compareFiles()
	b.want(`return [$("alert-title").textContent, $("alert-advice").textContent.slice(0, 27), $("theirs").contains(document.activeElement)]`,
		`["wide.csv cannot be read as it is.","Line 2: the row has 6 cells",true]`)

	b.chooseForDiff("mine", "a.txt", "pear\nplum\n", "pear")
	b.chooseForDiff("theirs", "b.txt", "kiwi\npear\n", "kiwi")
	b.compareFiles()
	b.want(rows, `["only second|kiwi","only first|plum"]`)

	requests, frames := tapped.heard()
	if frames != "" || strings.Contains(requests, "Paris") || strings.Contains(requests, "/v1/") {
		t.Errorf("the page has sent %q and %q", requests, frames)
	}
}
