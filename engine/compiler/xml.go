package compiler

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/beevik/etree"
)

var (
	xmlComment     = regexp.MustCompile(`(?s)<!--.*?-->`)
	xmlDeclaration = regexp.MustCompile(`(?s)<\?xml.*?\?>`)
	// xmlStart matches a comment, a declaration or a DOCTYPE, or else the start of an element.
	xmlStart = regexp.MustCompile(`(?s)<!--.*?-->|<[?!].*?>|<([^\s/>]+)`)
)

// isURDF reports whether the root element is <robot>.
func isURDF(text []byte) bool {
	for {
		found := xmlStart.FindSubmatchIndex(text)
		if found == nil {
			return false
		}
		if found[2] >= 0 {
			return bytes.EqualFold(text[found[2]:found[3]], []byte("robot"))
		}
		text = text[found[1]:]
	}
}

// readXML reads UTF-8 text as leniently as MuJoCo does, which allows any declaration and character, and "--" in a comment.
func readXML(text []byte) (*etree.Document, error) {
	text = xmlComment.ReplaceAllFunc(xmlDeclaration.ReplaceAll(text, nil), func(comment []byte) []byte {
		inside := comment[len("<!--") : len(comment)-len("-->")]
		return fmt.Appendf(nil, "<!--%s -->", bytes.ReplaceAll(inside, []byte("--"), []byte("==")))
	})
	document := etree.NewDocument()
	document.ReadSettings.Permissive = true
	if err := document.ReadFromBytes(bytes.Map(legalInXML, text)); err != nil {
		return nil, err
	}
	if document.Root() == nil {
		return nil, etree.ErrXML
	}
	return document, nil
}

func legalInXML(character rune) rune {
	if character < ' ' && !strings.ContainsRune("\t\n\r", character) {
		return utf8.RuneError
	}
	return character
}

func writeXML(document *etree.Document) []byte {
	text, _ := document.WriteToBytes() // a buffer takes any write
	return text
}

// attribute is "" if the element is nil or lacks it.
func attribute(element *etree.Element, name string) string {
	if element == nil {
		return ""
	}
	return element.SelectAttrValue(name, "")
}

// plainChildren leaves out elements of other namespaces, such as <drake:joint>, which MuJoCo ignores.
func plainChildren(parent *etree.Element, tag string) []*etree.Element {
	return slices.DeleteFunc(parent.SelectElements(tag), func(child *etree.Element) bool { return child.Space != "" })
}

func childOrNew(parent *etree.Element, tag string) *etree.Element {
	if children := plainChildren(parent, tag); len(children) > 0 {
		return children[0]
	}
	return parent.CreateElement(tag)
}
