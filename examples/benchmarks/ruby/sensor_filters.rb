# Floating point: a control loop smooths a noisy sensor and drives a heater.

class MovingAverage
  def initialize(size)
    @window = Array.new(size, 0.0)
    @next = 0
    @sum = 0.0
  end

  def process(sample)
    @sum += sample - @window[@next]
    @window[@next] = sample
    @next = (@next + 1) % @window.size
    @sum / @window.size
  end
end

class Median
  def initialize
    @recent = []
  end

  def process(sample)
    @recent.push(sample)
    @recent.shift if @recent.size > 3
    @recent.sort[@recent.size / 2]
  end
end

class Kalman
  def initialize(drift, noise)
    @drift = drift
    @noise = noise
    @estimate = 0.0
    @error = 1.0
  end

  def process(sample)
    @error += @drift
    gain = @error / (@error + @noise)
    @error *= 1 - gain
    @estimate += gain * (sample - @estimate)
  end
end

class Pid
  attr_accessor :target

  def initialize(proportional, integral, derivative)
    @gains = [proportional, integral, derivative]
    @target = @accumulated = @previous = 0
  end

  def update(measured, dt)
    kp, ki, kd = @gains
    error = target - measured
    @accumulated = (@accumulated + error * dt).clamp(-50.0, 50.0)
    slope = (error - @previous) / dt
    @previous = error
    (kp * error + ki * @accumulated + kd * slope).clamp(0.0, 100.0)
  end
end

class Statistics
  attr_reader :mean

  def initialize
    @count = 0
    @mean = @squares = 0.0
  end

  def <<(value)
    @count += 1
    delta = value - @mean
    @mean += delta / @count
    @squares += delta * (value - @mean)
    self
  end

  def to_s = format("%.3f +/- %.3f", mean, Math.sqrt(@squares / @count))
end

DT = 0.05
filters = [Median.new, MovingAverage.new(8), Kalman.new(0.02, 0.5)]
pid = Pid.new(6.0, 1.5, 0.2)
errors = Statistics.new
powers = Statistics.new
temperature = 20.0

120_000.times do |tick|
  pid.target = [60, 85, 70][tick / 4000 % 3]
  noise = 0.4 * Math.sin(tick * 1.7) + (tick % 97 == 0 ? 25 : 0)
  reading = filters.inject(temperature + noise) { |value, filter| filter.process(value) }
  power = pid.update(reading, DT)
  temperature += (0.09 * power - 0.07 * (temperature - 20)) * DT
  errors << (temperature - pid.target).abs
  powers << power
end
puts "error #{errors}", "power #{powers}"
