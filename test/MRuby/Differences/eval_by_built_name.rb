# eval sees every variable, by whatever name it is reached.
def run(command)
  total = 42
  send(command, "total")
end
p run("EVAL".downcase)

# Even by one that had another meaning when the method began.
def shout(text) = text.upcase
def rename = Object.send(:alias_method, "shout".to_sym, "lave".reverse.to_sym)
def late(rounds)
  unused = [1.5, "kept"]
  rounds.times do |round|
    point = [round, round]
    rename if round == 2
    p shout("[unused, point]")
  end
end
late(4)

# A loop goes on in a frame that a Binding has seen.
def watched(name)
  count = 0
  seen = send(name)
  sum = 0
  while count < 5
    count += 1
    sum += READ.call(seen)
  end
  sum
end
READ = ->(seen) { seen.local_variable_get(:count) }
p((watched("gnidnib".reverse) rescue :no_binding))
