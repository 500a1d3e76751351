# Running code notices a top-level private.
def secret = 1
public :secret
def try(object)
  2.times do
    p((object.secret rescue :private))
    private :secret
  end
end
try(Object.new)
