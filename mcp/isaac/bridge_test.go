package isaac

import (
	"strings"
	"testing"
)

func TestNewRefusesBadSettings(t *testing.T) {
	for _, address := range []string{"8226", ":8226", "host", "host:0", "host:65536", "http://host:1"} {
		if _, err := New(Settings{Address: address}); err == nil || !strings.Contains(err.Error(), address) {
			t.Errorf("address %q: got %v", address, err)
		}
	}
	_, err := New(Settings{Address: "host:1", Token: "secret\nprint(1)"})
	if err == nil || strings.Contains(err.Error(), "secret") {
		t.Errorf("a token of two lines: got %v", err)
	}
}

func TestRedact(t *testing.T) {
	for _, c := range []struct{ token, text, want string }{
		{"", "plain", "plain"},
		{"s3cret\n", "a s3cret, s3cret", "a [redacted], [redacted]"},
		{`s3"cret`, `{"code":"s3\"cret"} s3"cret`, `{"code":"[redacted]"} [redacted]`},
		{"wrong", `"Python server authentication token: a-B_1"`, `"Python server authentication token: [redacted]"`},
	} {
		if got := newBridge(t, Settings{Address: "host:1", Token: c.token}).Redact(c.text); got != c.want {
			t.Errorf("token %q: got %q, want %q", c.token, got, c.want)
		}
	}
}

func TestUnrecordedIsUnknown(t *testing.T) {
	expect(t, Unrecorded(), Unknown, "unknown", "not sent again")
}
