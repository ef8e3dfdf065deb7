class Plain:
    def method(self): pass

@dataclasses.dataclass
class Record:
    x: int = 0

Point = collections.namedtuple("Point", "x")

class TypedPoint(typing.NamedTuple):
    x: int

class Abstract(abc.ABC):
    pass

Mode, Level, Bits = enum.Enum("Mode", "A"), enum.IntEnum("Level", "A"), enum.Flag("Bits", "A")

def caught(action):
    try:
        action()
    except Exception as error:
        return error
