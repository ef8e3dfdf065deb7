package record

import (
	"cmp"
	"math/bits"
	"reflect"
	"slices"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/calls"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
)

// Kind is the declaration of one kind of event.
type Kind struct {
	// Name is the Tool of its events. A kind that many tools share has a label in its place, for messages.
	Name, label string

	// must and may are the fields that its events have, beyond those that any event can.
	// A field's tag in eventlog.Event says whether it names a blob.
	must, may fields
	reply     replyForm
	// fromWindow says that the window can make the call too. It then names no session, and gets no reply.
	fromWindow bool
	// account is nil if the call takes no step and leaves the guard alone.
	account func(*eventlog.Event, engine.Command) Account

	// TakesOverState says that the run which it starts goes on from a state that was reached elsewhere.
	TakesOverState bool
	// UsesGoMaths says that its results can vary with the build of Go, and not only with MuJoCo's.
	UsesGoMaths bool
	// Notable says that an auditor would look for it among a long run's events.
	Notable bool
}

// replyForm is how the reply of an event in a run is kept. A trial's events have none, unless they are errors.
type replyForm int

const (
	noReply replyForm = iota
	textReply
	// stateReply is a text that shows the session's state, and so has members that the event alone determines.
	stateReply
	errorReply
	hashOnly
	textOrHash
)

var byName = map[string]*Kind{}

func declare(k Kind) *Kind {
	k.may |= k.must
	if k.Name != "" {
		k.label, byName[k.Name] = k.Name, &k
	}
	return &k
}

func inRun(k Kind) *Kind {
	k.must |= runField
	k.may |= keys("checkpoints final")
	return declare(k)
}

func startsRun(k Kind) *Kind {
	k.must |= keys("start engine checkpoints")
	k.may |= keys("ends trial code")
	return inRun(k)
}

func init() {
	for _, tool := range calls.Tools {
		if byName[tool.Name] == nil {
			inRun(Kind{Name: tool.Name, reply: textReply})
		}
	}
}

// KindNamed is the kind of a tool's call that succeeds.
func KindNamed(tool string) *Kind { return cmp.Or(byName[tool], other) }

// New begins an event of this kind.
func (k *Kind) New() *eventlog.Event { return &eventlog.Event{Tool: k.Name} }

// ShowsState reports whether its reply starts with the session's state.
func (k *Kind) ShowsState() bool { return k.reply == stateReply }

// FailsAgain reports whether an event of a run is an error that its call and its state determine.
// A session's refusal may come of its circumstances, such as a cancellation. A trial has none.
func FailsAgain(e *eventlog.Event, isTrial bool) bool { return e.Failure || e.IsError && isTrial }

// fields is a set of the fields of eventlog.Event, with a bit for each one's index.
type fields uint64

var (
	runField  = keys("run")
	allFields = fields(1)<<len(storedKeys) - 1
	// anyEvents are the fields that no kind needs to declare. A kind's replyForm rules those of the reply.
	anyEvents = keys("seq time tool client session prev args args_blob reply reply_blob reply_hash error state step key -")
	// storedKeys has the key of each field of an event, and "-" for one that is not stored.
	storedKeys = func() (all []string) {
		for field := range reflect.TypeFor[eventlog.Event]().Fields() {
			key, _, _ := strings.Cut(field.Tag.Get("msgpack"), ",")
			all = append(all, cmp.Or(key, "-"))
		}
		return all
	}()
)

// keys takes stored keys, with spaces between them.
func keys(names string) (set fields) {
	for _, name := range strings.Fields(names) {
		if !slices.Contains(storedKeys, name) {
			panic("an event has no key " + name)
		}
		for index, key := range storedKeys {
			if key == name {
				set |= 1 << index
			}
		}
	}
	return set
}

// checkFields returns Damage unless e has the fields that its kind must, and no others than it may.
func (k *Kind) checkFields(e *eventlog.Event) error {
	value := reflect.ValueOf(e).Elem()
	for rest := k.must | allFields&^(k.may|anyEvents); rest != 0; rest &= rest - 1 {
		index := bits.TrailingZeros64(uint64(rest))
		switch required, absent := k.must&(1<<index) != 0, value.Field(index).IsZero(); {
		case required && absent:
			return Altered(e, "it is recorded as %s, and lacks the key %q", k.label, storedKeys[index])
		case !required && !absent:
			return Altered(e, "it is recorded as %s, which cannot have the key %q", k.label, storedKeys[index])
		}
	}
	return nil
}
