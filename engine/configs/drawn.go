package configs

import "github.com/go-json-experiment/json/jsontext"

// Drawn is the value that one distribution, expression or grid gave.
type Drawn struct {
	// Place is where that stands, such as "friction.plug[0]" or "set.actuator:*.kp.scale".
	Place string
	// Value is a number, or for a choice, any JSON.
	Value jsontext.Value
}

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
