package setmeet_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// anchorsOf returns the anchors that a page's headings get.
func anchorsOf(page []byte) (anchors []string) {
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)$`).FindAllSubmatch(page, -1) {
		plain := regexp.MustCompile(`[^\pL\pN _-]`).ReplaceAllString(strings.ToLower(string(heading[1])), "")
		anchors = append(anchors, strings.ReplaceAll(plain, " ", "-"))
	}
	return anchors
}

func TestTheManualsLinksWork(t *testing.T) {
	top, _ := filepath.Glob("*.md")
	docs, _ := filepath.Glob("docs/*.md")
	checked := 0
	for _, page := range slices.Concat(top, docs) {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`).FindAllStringSubmatch(string(text), -1) {
			target := page
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			_, err := os.Stat(target)
			content, _ := os.ReadFile(target) // A directory has no anchors.
			if err != nil || link[2] != "" && !slices.Contains(anchorsOf(content), link[2]) {
				t.Errorf("%s has the dead link %s", page, link[0])
			}
			checked++
		}
	}
	if checked == 0 {
		t.Error("found no links")
	}
}
