# A method that takes keywords counts them in its callinfo even if it was given
# none, and so block_given? does not take their Hash for the block.
def given?(key: 1, &block) block_given? end

!given?
