package store

import (
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"regexp"
)

var nameSyntax = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$`)

// CheckName returns an error if the text cannot name a set.
func CheckName(name string) error { return checkName(name, "set") }

// CheckLockName returns an error if the text cannot name a lock.
func CheckLockName(name string) error { return checkName(name, "lock") }

func checkName(name, kind string) error {
	if nameSyntax.MatchString(name) {
		return nil
	}
	return fmt.Errorf("%.120q cannot name a %s: use up to 100 letters, digits, '.', '_' and '-', starting with a letter or digit", name, kind)
}

// stem returns how the files of a set or a lock begin, which is its name in hex. So a name is
// never a path, names that differ in case stay apart, and a damaged set can still be named.
func stem(name string) string { return hex.EncodeToString([]byte(name)) }

func recordFile(name string) string { return stem(name) + ".set" }

// newFileName returns a name that no other file of the set has had.
func newFileName(name, extension string) string {
	return stem(name) + "." + rand.Text() + "." + extension
}

// fileSyntax matches what recordFile and newFileName return.
var fileSyntax = regexp.MustCompile(`^((?:[0-9a-f]{2})+)\.(?:set|[A-Z2-7]{26,}\.(?:ids|keys|new|mark))$`)

// ownerOf returns the set that a file belongs to, if it is one that a Store makes.
func ownerOf(file string) (name string, ok bool) {
	parts := fileSyntax.FindStringSubmatch(file)
	if parts == nil {
		return "", false
	}
	decoded, _ := hex.DecodeString(parts[1]) // The syntax allows only hex.
	return string(decoded), CheckName(string(decoded)) == nil
}
