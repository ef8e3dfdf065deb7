package gate

import (
	"encoding/xml"
	"io"

	"github.com/mujoco-mcp/mujoco-mcp/replay/export"
)

// These are the elements of JUnit XML.
type (
	suites struct {
		XMLName xml.Name `xml:"testsuites"`
		counts
		Suites []suite `xml:"testsuite"`
	}
	suite struct {
		Name string `xml:"name,attr"`
		counts
		Cases []testCase `xml:"testcase"`
	}
	counts struct {
		Tests    int `xml:"tests,attr"`
		Failures int `xml:"failures,attr"`
	}
	testCase struct {
		Suite   string   `xml:"classname,attr"`
		Name    string   `xml:"name,attr"`
		Failure *failure `xml:"failure"`
	}
	// failure has its message twice, since some readers show only the attribute and some only the text.
	failure struct {
		Message string `xml:"message,attr"`
		Text    string `xml:",chardata"`
	}
)

func (s *suite) add(name string, passed bool, problem string) {
	added := testCase{Suite: s.Name, Name: name}
	if !passed {
		added.Failure = &failure{problem, problem}
		s.Failures++
	}
	s.Tests++
	s.Cases = append(s.Cases, added)
}

func suitesOf(each []suite) suites {
	all := suites{Suites: each}
	for _, s := range each {
		all.Tests += s.Tests
		all.Failures += s.Failures
	}
	return all
}

func (s suites) write(path string) error {
	text, err := xml.MarshalIndent(s, "", "  ")
	if err != nil {
		return err
	}
	return export.WriteWhole(path, func(w io.Writer) error {
		_, err := io.WriteString(w, xml.Header+string(text)+"\n")
		return err
	})
}
