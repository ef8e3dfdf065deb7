package compiler

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco/mjspec"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// The values of Recipe.Actuators.
const (
	PositionActuators = "position"
	MotorActuators    = "motor"
)

// assembly follows a recipe. Its specs are the compiler's to free.
type assembly struct {
	recipe   content.Recipe
	compiler *mjspec.Compiler
	files    *served
	parts    []*piece
	warnings []string
}

// piece is the model itself or one of its attachments.
type piece struct {
	content.Attachment
	top fileName
	// robot is nil unless this is a URDF that is read as in ROS.
	robot *robot
}

// assemble notes in plan what it decided on the way.
func assemble(j *job, files *served, plan *blueprint) (model *mujoco.Model, warnings []string, err error) {
	if j.Recipe.AttachRules > attachRules {
		return nil, nil, errors.New("it was built by a later release's rules for attachments; upgrade to read it")
	}
	a := &assembly{recipe: j.Recipe, files: files}
	if a.compiler, err = mjspec.NewCompiler(j.Mounts, files); err != nil {
		return nil, nil, err
	}
	defer a.compiler.Close()
	if err = a.readParts(j.Tops); err != nil {
		return nil, nil, err
	}
	model, err = a.compile()
	if err != nil && a.repairRobots() {
		plan.Repaired = true
		model, err = a.compile()
	}
	if err == nil && a.recipe.Actuators == PositionActuators {
		plan.Servos = a.servoGains(model)
		err = model.Tune(plan.Servos)
	}
	for _, p := range a.parts {
		if p.robot != nil {
			a.warnings = append(a.warnings, p.robot.warnings(a.recipe)...)
		}
	}
	return model, a.warnings, err
}

func (a *assembly) readParts(tops []string) error {
	for i, place := range append([]content.Attachment{{}}, a.recipe.Attachments...) {
		p := &piece{Attachment: place, top: fileName{i, tops[i]}}
		if err := a.read(p); err != nil {
			return p.blame(err)
		}
		a.parts = append(a.parts, p)
	}
	return nil
}

func (p *piece) blame(err error) error {
	if p.top.Part == 0 {
		return err
	}
	return fmt.Errorf("attach[%d]: %w", p.top.Part-1, err)
}

func (a *assembly) read(p *piece) error {
	data, _ := a.files.ask(message{File: p.top})
	if mujoco.IsMJB(data) {
		return errors.New("an MJB file is already compiled, so it cannot be attached or changed; load the model's XML")
	}
	text := asUTF8(data)
	if err := checkExpanded(text); err != nil {
		return err
	}
	a.files.tops[staged(p.top)] = markClashingMeshes(text)
	if a.recipe.URDFRules < urdfAsInROS || !isURDF(text) {
		return nil
	}
	// MuJoCo checks the file as it was written, so that errors have its line numbers.
	_, err := a.compiler.Parse(staged(p.top))
	if err == nil {
		p.robot, err = readRobot(text, p.top.Part, a.recipe)
	}
	return err
}

// wholeSpec is the model with all its parts attached.
func (a *assembly) wholeSpec() (*mjspec.Spec, error) {
	host, err := a.spec(a.parts[0])
	if err == nil && a.recipe.AttachRules >= attachAsWritten {
		err = host.ApplyTotalMass()
	}
	if err != nil {
		return nil, err
	}
	for _, p := range a.parts[1:] {
		if err = a.attach(host, p); err != nil {
			return nil, p.blame(withPrefixHint(err))
		}
	}
	return host, nil
}

func (a *assembly) compile() (*mujoco.Model, error) {
	host, err := a.wholeSpec()
	if err != nil {
		return nil, err
	}
	if len(a.parts) == 1 {
		return host.Compile()
	}
	a.warnings = optionWarnings(host.Warnings())
	model, err := host.Compile()
	return model, withPrefixHint(err)
}

// optionWarnings rewords what MuJoCo says of the options of a part that the model overrides.
func optionWarnings(remarks []string) []string {
	var differences []string
	for _, remark := range remarks {
		if subject, lines, found := strings.Cut(remark, "\n"); found && strings.HasPrefix(subject, "Attach conflict") {
			plain := strings.NewReplacer("parent has", "the model has", "child has", "a part", ", keeping parent value", "")
			differences = append(differences, strings.Split(plain.Replace(strings.TrimSpace(lines)), "\n")...)
		}
	}
	if len(differences) == 0 {
		return nil
	}
	return []string{"the model's options hold for its attachments too, and these differ: " + firstFew(differences) +
		". If a part needs its own, put them in the model's <option>"}
}

func withPrefixHint(err error) error {
	if err != nil && strings.Contains(err.Error(), "repeated") {
		return fmt.Errorf("%w\nGive each attachment a prefix of its own, which goes before all its names", err)
	}
	return err
}

func (a *assembly) spec(p *piece) (*mjspec.Spec, error) {
	if p.robot == nil {
		return a.compiler.Parse(staged(p.top))
	}
	spec, err := a.parse(p, p.robot.text())
	if err == nil {
		err = p.robot.complete(spec, a.recipe.Actuators)
	}
	if err == nil && a.recipe.FloatingBase && p.top.Part == 0 {
		err = p.robot.float(spec)
	}
	return spec, err
}

// parse reads text in place of a part's top file.
func (a *assembly) parse(p *piece, text []byte) (*mjspec.Spec, error) {
	a.files.tops[staged(p.top)] = text
	return a.compiler.Parse(staged(p.top))
}

func (a *assembly) attach(host *mjspec.Spec, p *piece) error {
	place, isSite, err := findPlace(host, p.To)
	if err != nil {
		return err
	}
	spec, err := a.spec(p)
	if err != nil {
		return err
	}
	asWritten := a.recipe.AttachRules >= attachAsWritten
	if asWritten {
		if err = cmp.Or(host.CheckFitting(spec), spec.ApplyTotalMass()); err != nil {
			return err
		}
	}
	return host.Attach(spec, mjspec.Place{Name: place, IsSite: isSite, AsCompiled: asWritten}, p.Prefix)
}

// findPlace reads an attachment's "to": a name, which may follow "body:" or "site:".
func findPlace(host *mjspec.Spec, to string) (name string, isSite bool, err error) {
	bodies, sites := host.Places()
	isBody, isSite := slices.Contains(bodies, to), slices.Contains(sites, to)
	kind, name, _ := strings.Cut(to, ":")
	switch {
	case isBody && isSite:
		return "", false, fmt.Errorf("%q is both a body and a site; write body:%[1]s or site:%[1]s", to)
	case isBody || isSite:
		return to, isSite, nil
	case kind == "body" && slices.Contains(bodies, name), kind == "site" && slices.Contains(sites, name):
		return name, kind == "site", nil
	}
	return "", false, fmt.Errorf("unknown body or site %q%s", args.Clip(to), args.Suggest(to, slices.Concat(bodies, sites)))
}
