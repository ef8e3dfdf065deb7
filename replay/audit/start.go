package audit

import (
	"cmp"
	"errors"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/calls"
	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
	"github.com/mujoco-mcp/mujoco-mcp/replay/wording"
)

// This file checks a run's first event against its arguments and against the run that it goes on from, with no physics.

// CheckFirst checks a run's first event. It returns the event's call, if package calls declares it.
func CheckFirst(r *record.Reader, first *eventlog.Event) (calls.Arguments, error) {
	start := first.Start
	config, sources, err := r.Claims(first)
	if err != nil {
		return nil, err
	}
	build, err := r.Build(first.Build)
	if err != nil {
		return nil, err
	}
	call, err := record.Arguments(r.Log, first)
	if err == nil {
		err = cmp.Or(record.KindOf(first).CheckForm(r.Log, first, first, call), checkDrawn(first))
	}
	if err != nil {
		return nil, err
	}
	kind := record.KindOf(first)
	isMove := kind == record.MovedIn
	switch origin := start.Origin; {
	case start.Rules != build.Rules && !isRerun(first), start.Rules > build.Rules, isMove && start.Rules != 0:
		return nil, record.Altered(first, "it claims version %d of the rules, and the build that recorded it gives version %d",
			start.Rules, build.Rules)
	case (origin != nil) != (isMove || kind == record.Fork), origin != nil && (origin.Store != "") != isMove:
		return nil, record.Altered(first, "its origin is not one that its call can have")
	case (first.Trial != nil) != (start.Batch != 0 && build.Rules != 0), start.Batch >= first.Seq:
		return nil, record.Altered(first, "it is not recorded as its build records a trial, or any other run")
	case first.Step != 0:
		return nil, record.Altered(first, "it starts a run, and has steps")
	case kind == record.LoadModel:
		return nil, checkLoad(r, first, sources, config)
	case kind == record.Fork:
		return nil, checkFork(r, first, config)
	case kind == record.Episode && (first.Trial == nil || !build.Engine.Library.IsZero()):
		return nil, record.Altered(first, "it starts an episode, and is not recorded as a script's trial")
	case kind == record.Episode:
		return nil, checkConfig(first, config, configs.Config{}, nil, "a script has")
	case build.Engine.Library.IsZero():
		return nil, record.Altered(first, "it names a script's engine, and starts no episode")
	case isMove:
		return nil, nil
	}
	switch command := call.Command().(type) {
	case *engine.Configure:
		asked, _, err := asReadBy(first, command.Config).Draw()
		return call, checkConfig(first, config, asked, err, "its arguments give")
	case *engine.Restore:
		restored := *first
		if command.Snapshot.MuJoCoVersion != build.Engine.MuJoCoVersion {
			// Its state was loaded by its components, and may have another hash. Replay compares the two.
			_ = restored.State.UnmarshalText([]byte(command.Snapshot.StateHash)) // checkSnapshot refuses a bad one
		}
		if err := checkSnapshot(first, &restored, &command.Snapshot); err != nil {
			return nil, err
		}
	}
	return call, checkKeepsConfig(r, first, config)
}

func isRerun(first *eventlog.Event) bool { return first.Trial != nil && first.Trial.Reruns != 0 }

// checkConfig compares a run's config with what something else gives, or fails to.
func checkConfig(first *eventlog.Event, recorded, given configs.Config, notGiven error, whatGives string) error {
	if notGiven != nil {
		return record.Altered(first, "%s no config: %v", whatGives, notGiven)
	}
	if given.Hash() == first.Start.ConfigHash && reply.Equal(orEmpty(recorded.Metadata), orEmpty(given.Metadata)) {
		return nil
	}
	for _, change := range configs.Compare(recorded, given) {
		if !reply.Equal(change.A, change.B) {
			return record.Altered(first, "its config has %s: %s, and %s %s",
				args.Clip(change.Key), shown(change.A), whatGives, shown(change.B))
		}
	}
	return record.Altered(first, "its config is not the one that %s", whatGives)
}

// CheckConfig returns Damage unless the run that first starts has the given config and metadata.
// whatGives is the subject and verb of the error, as in "its batch gives".
func CheckConfig(first *eventlog.Event, given configs.Config, notGiven error, whatGives string) error {
	recorded, err := record.RunConfig(first.Start)
	if err != nil {
		return err
	}
	return checkConfig(first, recorded, given, notGiven, whatGives)
}

func orEmpty(object args.Object) []byte {
	if len(object) == 0 {
		return []byte("{}")
	}
	return object
}

func shown(value []byte) string {
	if len(value) == 0 {
		return "none"
	}
	return wording.Excerpt(string(value))
}

func checkLoad(r *record.Reader, first *eventlog.Event, sources *content.Sources, config configs.Config) error {
	load, err := record.ArgumentsAs[calls.LoadArguments](r.Log, first)
	if err != nil {
		return err
	}
	source, input, err := load.Input()
	var places []content.Attachment
	for _, part := range input.Attachments {
		places = append(places, part.Attachment)
	}
	recipe := sources.Recipe
	switch {
	case err != nil || source != first.Start.Source || load.SessionID != "" && load.SessionID != first.Session:
		return record.Altered(first, "its arguments name another model or session")
	case load.XMLString != "" && content.Sum(input.Text) != sources.Files[0].Hash:
		return record.Altered(first, "its model is not the xml_string of its arguments")
	case recipe.Actuators != input.Actuators || recipe.FloatingBase != input.FloatingBase,
		!slices.Equal(recipe.Attachments, places):
		return record.Altered(first, "its model was not built as its arguments say")
	}
	return checkConfig(first, config, configs.Config{}, nil, "a load gives")
}

// checkKeepsConfig holds a reset or a restore to its session's config, if the log has the run before it.
func checkKeepsConfig(r *record.Reader, first *eventlog.Event, config configs.Config) error {
	if first.Ends == 0 {
		return nil
	}
	before, err := r.FirstOf(first, first.Ends)
	if before == nil {
		return err
	}
	// A snapshot of format 1 can bring in the model as that release built it.
	if before.Start.Model != first.Start.Model && record.KindOf(first) != record.Restore || before.Start.Source != first.Start.Source {
		return record.Altered(first, "its model is not that of its session's run %d", before.Seq)
	}
	kept, err := record.RunConfig(before.Start)
	return checkConfig(first, config, kept, err, "its session had")
}

func checkFork(r *record.Reader, first *eventlog.Event, config configs.Config) error {
	fork, err := record.ArgumentsAs[calls.ForkArguments](r.Log, first)
	if err != nil {
		return err
	}
	origin := first.Start.Origin
	named := uint64(fork.Seq) == origin.Seq && fork.Run == 0 || uint64(fork.Run) == origin.Run && fork.Seq == 0
	if !named || fork.Step != nil && *fork.Step != origin.Step || fork.NewSessionID != "" && fork.NewSessionID != first.Session {
		return record.Altered(first, "its arguments name another origin or session")
	}
	parent, err := r.FirstOf(first, origin.Run)
	if err != nil {
		return err
	}
	given := config // without its origin, it must at least have what it asked for
	if parent != nil {
		if given, err = record.RunConfig(parent.Start); err != nil {
			return err
		}
	}
	if err := checkOrigin(r, first, parent, fork.Step == nil, config, given); err != nil {
		return err
	}
	if fork.Config != nil {
		given, _, err = asReadBy(first, *fork.Config).Over(given)
	}
	return checkConfig(first, config, given, err, "its origin and its arguments give")
}

// asReadBy gives a template as the rules of the run that an event starts read it.
func asReadBy(first *eventlog.Event, template configs.Template) configs.Template {
	rules, _ := engine.RulesOf(first.Start.Rules) // a run with unknown rules is refused for them
	return rules.Template(template)
}

// checkOrigin checks the event that a fork was made from. parent starts that one's run, or is nil if the log lacks it.
func checkOrigin(r *record.Reader, first, parent *eventlog.Event, afterEvent bool, config, parents configs.Config) error {
	origin := first.Start.Origin
	e, err := r.Log.Event(origin.Seq)
	if err != nil && !errors.Is(err, eventlog.ErrNotFound) {
		return err
	}
	if parent == nil && e == nil && origin.Seq < first.Seq {
		return nil
	}
	isInRun := parent != nil && e != nil && e.Run == origin.Run && e.Seq < first.Seq
	if !isInRun || origin.Step > e.Step || afterEvent && origin.Step != e.Step {
		return record.Altered(first, "its origin, event %d, is not at step %d of run %d", origin.Seq, origin.Step, origin.Run)
	}
	if first.Start.Model != parent.Start.Model && !isRerun(first) || first.Start.Steps != parent.Start.Steps+origin.Step {
		return record.Altered(first, "its model or its step count is not its origin's")
	}
	// Another set wakes what sleeps, and another bias changes MuJoCo's own ctrl.
	inState := func(c configs.Config) configs.Config { return configs.Config{Set: c.Set, CtrlBias: c.CtrlBias} }
	keepsState := len(configs.Compare(inState(config), inState(parents))) == 0
	if origin.Step != e.Step || !keepsState || first.State == e.State {
		return nil
	}
	// Another engine finds its own bits for a state that the record has only as a hash. Replay compares those.
	forks, err := r.EnginesOf(first)
	if err != nil {
		return err
	}
	origins, err := r.EnginesOf(parent)
	if err == nil && forks.After(first.Seq) == origins.After(e.Seq) {
		return record.Altered(first, "its state is not that of its origin, event %d", e.Seq)
	}
	return err
}

// checkSnapshot checks a snapshot of the state after e, an event of the run that first starts.
func checkSnapshot(first, e *eventlog.Event, snapshot *engine.Snapshot) error {
	start := first.Start
	if err := snapshot.Check(); errors.Is(err, engine.ErrNewer) {
		return err
	} else if err != nil {
		return record.Altered(e, "its snapshot was changed: %v", err)
	}
	isOfRun := snapshot.ModelSHA256 == start.Model.String() && snapshot.ConfigSHA256 == start.ConfigHash.String()
	if !isOfRun || snapshot.StateHash != e.State.String() {
		return record.Altered(e, "its snapshot is not of its state, model and config")
	}
	return nil
}
