# Stored procs: subscribers, middleware and values derived from other values.

class EventBus
  def initialize
    @handlers = Hash.new { |handlers, topic| handlers[topic] = [] }
    @deliver = lambda do |topic, payload|
      @handlers[topic].each { |handler| handler.call(payload) }
    end
  end

  # Returns a lambda that cancels the subscription.
  def on(topic, &handler)
    @handlers[topic] += [handler]
    -> { @handlers[topic] = @handlers[topic].reject { |h| h.equal?(handler) } }
  end

  def once(topic)
    cancel = on(topic) do |payload|
      cancel.call
      yield payload
    end
  end

  def use(&middleware)
    inner = @deliver
    @deliver = ->(topic, payload) { middleware.call(topic, payload, inner) }
  end

  def emit(topic, payload)
    @deliver.call(topic, payload)
  end
end

class Observable
  attr_reader :value

  def initialize(value)
    @value = value
    @watchers = []
  end

  def value=(value)
    return if value == @value

    @value = value
    @watchers.each { |watcher| watcher.call(value) }
  end

  def watch(&watcher)
    @watchers << watcher
  end

  def derive(&formula)
    derived = Observable.new(formula.call(value))
    watch { |changed| derived.value = formula.call(changed) }
    derived
  end
end

def every(count, &action)
  seen = 0
  proc { |payload| action.call(payload) if (seen += 1) % count == 0 }
end

bus = EventBus.new
score = Observable.new(0)
health = Observable.new(100)
delivered = alarms = bonuses = level_ups = 0

bus.use do |topic, payload, forward|
  delivered += 1
  forward.call(topic, payload)
end
bus.use { |topic, payload, forward| forward.call(topic, payload) if payload > 0 }

modifiers = [->(n) { n + 2 }, ->(n) { n * 3 / 2 }, ->(n) { n.clamp(1, 15) }]
bus.on(:damage) do |amount|
  health.value -= modifiers.inject(amount) { |n, modifier| modifier.call(n) }
  bus.emit(:heal, 100) if health.value <= 0
end
bus.on(:heal) { |amount| health.value = [health.value + amount, 100].min }
bus.on(:coin) { |amount| score.value += amount }
bus.on(:coin, &every(25) { bus.once(:damage) { |amount| bonuses += amount } })

score.derive { |points| points / 500 }.watch { level_ups += 1 }
health.derive { |points| points < 25 }.watch { |low| alarms += 1 if low }

TOPICS = %i[coin damage coin heal damage].freeze
400_000.times { |tick| bus.emit(TOPICS[tick % 5], tick * 7 % 13) }
puts score.value, health.value, delivered, alarms, bonuses, level_ups
