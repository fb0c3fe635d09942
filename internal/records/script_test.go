package records

import (
	"flag"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/setmeet/setmeet/internal/failure"
)

var update = flag.Bool("update", false, "write the JavaScript module's copy of the options")

func scriptType(option Option) string {
	switch {
	case option.Name == "key":
		return "string | number | (string | number)[]"
	case option.Name == "exclude":
		return "string | string[]"
	case len(option.Choices) > 0:
		return `"` + strings.Join(option.Choices, `" | "`) + `"`
	}
	return map[reflect.Kind]string{reflect.Bool: "boolean", reflect.Int: "number", reflect.String: "string"}[option.Kind]
}

func TestJavaScriptHasTheSameOptions(t *testing.T) {
	var properties, names, types strings.Builder
	for _, option := range AllOptions {
		name := failure.CamelCase(option.Name)
		fmt.Fprintf(&properties, " * @property {%s} [%s] %s%s.\n", scriptType(option), name, strings.ToUpper(option.Doc[:1]), option.Doc[1:])
		fmt.Fprintf(&names, "  %q,\n", name)
	}
	for _, named := range namedKinds {
		for _, extension := range named.extensions {
			fmt.Fprintf(&types, "  %q: %q,\n", extension, named.mediaTypes[0])
		}
	}
	want := fmt.Sprintf(`// Generated from internal/records by "go generate ./frontend". Do not edit.

/**
 * @typedef {object} KeyRules The command's key flags. The set's own rules are adopted, and
 *   one that contradicts them is an error.
%s */

export const keyRuleNames = [
%s];

/** @type {Record<string, string>} The media type that each extension stands for. */
export const mediaTypes = {
%s};
`, &properties, &names, &types)

	const path = "../../frontend/static/peer/keyrules.js"
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if got, _ := os.ReadFile(path); string(got) != want {
		t.Errorf("%s is stale. Run: go generate ./frontend", path)
	}
}
