# A state machine declared in a small DSL, with guards and callbacks by name,
# driven by a second one that decodes a device's byte stream.

module StateMachine
  Transition = Struct.new(:from, :to, :guard, :action)

  def transitions
    @transitions ||= {}
  end

  def event(name, from:, to:, guard: nil, &action)
    (transitions[name] ||= []) << Transition.new(Array(from), to, guard, action)
    define_method(name) { |*arguments| fire(name, arguments) }
  end
end

class Charger
  extend StateMachine
  attr_reader :state, :delivered, :refused, :faults

  event :plug, from: :idle, to: :connected
  event(:start, from: :connected, to: :charging, guard: :cool?) do |limit|
    @limit = limit
  end
  event(:meter, from: :charging, to: :connected, guard: :full?) { @session = 0 }
  event(:meter, from: :charging, to: :charging) do |energy|
    @session += energy
    @delivered += energy
    @temperature += 2
  end
  event(:unplug, from: %i[connected charging], to: :idle) { @session = 0 }
  event :trip, from: %i[idle connected charging], to: :faulted
  event :reset, from: :faulted, to: :idle

  def initialize
    @state = :idle
    @temperature = 20
    @limit = @session = @delivered = @refused = @faults = 0
  end

  def cool? = @temperature < 30
  def full? = @session >= @limit

  def entered_idle
    @temperature = [@temperature - 5, 20].max
  end

  def entered_faulted
    @faults += 1
  end

  def fire(name, arguments)
    transition = self.class.transitions[name].find do |candidate|
      candidate.from.include?(@state) && (!candidate.guard || send(candidate.guard))
    end
    return @refused += 1 unless transition

    instance_exec(*arguments, &transition.action) if transition.action
    @state = transition.to
    callback = "entered_#{@state}"
    send(callback) if respond_to?(callback)
  end
end

# A frame is START, a command, a length, the payload, and their sum.
class Decoder
  START = 0x7e
  attr_reader :corrupt

  def initialize(&on_frame)
    @on_frame = on_frame
    @state = :hunting
    @corrupt = 0
  end

  def feed(byte)
    case @state
    when :hunting
      @state = :command if byte == START
    when :command
      @command = @sum = byte
      @payload = []
      @state = :length
    when :length
      @length = byte
      @sum += byte
      @state = byte.zero? ? :checksum : :payload
    when :payload
      @payload << byte
      @sum += byte
      @state = :checksum if @payload.size == @length
    when :checksum
      @sum & 0xff == byte ? @on_frame.call(@command, @payload) : @corrupt += 1
      @state = :hunting
    end
  end
end

COMMANDS = %i[plug start meter meter meter meter unplug reset plug start trip].freeze

seed = 1
stream = Array.new(2000) do
  seed = seed * 48_271 % 2_147_483_647
  payload = Array.new(1 + seed % 6) { |i| seed >> i * 3 & 0xff }
  body = [seed / 8 % COMMANDS.size, payload.size, *payload]
  sum = body.inject(:+) + (seed % 50 == 0 ? 1 : 0)
  [0, Decoder::START, *body, sum & 0xff].pack("C*")
end.join

charger = Charger.new
decoder = Decoder.new do |command, payload|
  charger.send(COMMANDS[command], payload.first)
end
50.times { stream.each_byte { |byte| decoder.feed(byte) } }
puts charger.state, charger.delivered, charger.refused, charger.faults
puts decoder.corrupt
