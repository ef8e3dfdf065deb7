package stdlib_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/pytest"
)

const controllerPrelude = `
import math, random
from collections import defaultdict, deque, namedtuple
from dataclasses import dataclass
from enum import Enum, IntEnum
from typing import NamedTuple
class Phase(Enum): A, B = 1, 2
class Level(IntEnum): A, B = 1, 2
class Sample(NamedTuple): x: float; y: float = 0.0
@dataclass
class Gains: kp: float; kd: float = 0.0
@dataclass(frozen=True)
class Fixed: kp: float; kd: float = 0.0
def main(x=0.5, phase=Phase.B, level=Level.B, s=Sample(1.0), g=Gains(1.0), d=deque(maxlen=20), r=random.Random(1)):
    counts = defaultdict(int)
    for i in range(%d): %s
main()
`

func BenchmarkStartingAProgramThatUsesTheModules(b *testing.B) {
	program, err := python.At(object.Latest).Compile(fmt.Sprintf(controllerPrelude, 0, "pass"), "")
	require.NoError(b, err)
	for b.Loop() {
		_, err := program.Run(python.Options{}, nil)
		require.NoError(b, err)
	}
}

func BenchmarkWhatControllersDoAtEachStep(b *testing.B) {
	for _, statement := range []string{
		"math.sin(x)", "math.sqrt(x)", "math.hypot(x, x)", "d.append(x)", "d.append(x); sum(d)", "phase == Phase.A",
		"phase is Phase.A", "phase.name", "level > Level.A", "s.x", "Sample(x, x)", "g.kp", "Gains(x, x)", "Fixed(x, x)",
		"counts[phase] += 1", "r.gauss(0, 1)",
	} {
		b.Run(statement, func(b *testing.B) {
			_, err := pytest.Run(fmt.Sprintf(controllerPrelude, b.N, statement))
			require.NoError(b, err)
		})
	}
}
