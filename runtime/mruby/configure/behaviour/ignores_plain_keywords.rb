# A method with only required parameters does not count keywords as an argument,
# unless the others were splatted.
def one(argument) argument end

begin
  one(key: 1)
  false
rescue ArgumentError
  true
end
