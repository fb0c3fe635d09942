package e2e

import (
	"encoding/hex"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"

	"golang.org/x/text/encoding/htmlindex"
)

// goDecodings returns, as JSON, what Go makes of every code of up to two bytes in each
// encoding, and of the longer ones that stand for the first plane.
func goDecodings() []byte {
	const singleByte = `ibm866 iso-8859-2 iso-8859-3 iso-8859-4 iso-8859-5 iso-8859-6 iso-8859-7 iso-8859-8 iso-8859-8-i
		iso-8859-10 iso-8859-13 iso-8859-14 iso-8859-15 iso-8859-16 koi8-r koi8-u macintosh windows-874 windows-1250 windows-1251
		windows-1252 windows-1253 windows-1254 windows-1255 windows-1256 windows-1257 windows-1258 x-mac-cyrillic x-user-defined`
	const multiByte = "gbk gb18030 big5 euc-jp shift_jis euc-kr iso-2022-jp"
	tables := map[string]map[string]string{}
	for name := range strings.FieldsSeq(singleByte + " " + multiByte) {
		tables[name] = map[string]string{}
		decoder := must(htmlindex.Get(strings.Replace(name, "gbk", "gb18030", 1))).NewDecoder()
		add := func(code ...byte) {
			// The command refuses the others.
			if text := must(decoder.String(string(code))); !strings.Contains(text, "\ufffd") {
				tables[name][hex.EncodeToString(code)] = text
			}
		}
		for i := range 1 << 8 {
			add(byte(i))
		}
		for i := 1 << 15; i < 1<<16 && strings.Contains(multiByte, name); i++ {
			lead, trail := byte(i>>8), byte(i)
			add(lead, trail)
			switch name {
			case "euc-jp":
				add(0x8f, lead, trail)
			case "iso-2022-jp":
				add(0x1b, '$', 'B', lead&0x7f, trail&0x7f, 0x1b, '(', 'B')
			}
		}
		for i := 0; i < 40_000 && name == "gb18030"; i++ {
			add(byte(0x81+i/12600), byte('0'+i/1260%10), byte(0x81+i/10%126), byte('0'+i%10))
		}
	}
	return must(json.Marshal(tables))
}

func TestJavaScriptDecodesAsGoDoesOrRefuses(t *testing.T) {
	need(t, "install Node.js", "node")
	tables := goDecodings()
	routes := http.NewServeMux()
	routes.Handle("/", http.FileServer(http.Dir("../frontend")))
	routes.HandleFunc("/tables", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(tables) })
	site := httptest.NewServer(routes)
	defer site.Close()

	check := `(await import("./testdata/module.mjs")).checkDecoding(
		(await import("./static/peer/decode.js")).decoderFor, await (await fetch("` + site.URL + `/tables")).json())`
	const want = `[[],true]`
	node := exec.Command("node", "--input-type=module", "-e", "console.log(JSON.stringify("+check+"))")
	node.Dir = "../frontend"
	if out, err := node.CombinedOutput(); err != nil || string(out) != want+"\n" {
		t.Errorf("in Node: %v: %s", err, out)
	}
	openTab(t, site.URL).want("return "+check, want)
}
