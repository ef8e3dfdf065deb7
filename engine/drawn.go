package engine

import "github.com/go-json-experiment/json/jsontext"

// FormatDrawn writes draws as a JSON object, in their order. It is empty for none.
func FormatDrawn(drawn []Drawn) string {
	if len(drawn) == 0 {
		return ""
	}
	text := []byte("{")
	for i, d := range drawn {
		text = append(appendName(text, i, d.Place), d.Value...)
	}
	return string(append(text, '}'))
}

// ParseDrawn reads what FormatDrawn wrote. Anything else gives none.
func ParseDrawn(text string) (drawn []Drawn) {
	object := jsontext.Value(text)
	if !object.IsValid() {
		return nil
	}
	for _, m := range members(object) {
		drawn = append(drawn, Drawn{m.name, m.value})
	}
	return drawn
}
